#include "db/sqlite/connection.h"

#include <sqlite3.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "db/sqlite/checkpoint.h"
#include "db/sqlite/private_files.h"

namespace kernelgate::db {
namespace {

// Makes calls to SQLiteCpp for the database `name`, and gives what they throw as a Status.
absl::Status StatusOfCalls(const std::string& name, absl::FunctionRef<void()> calls) {
  // Only errno has the cause of a failed commit, or of a database that did not open.
  errno = 0;
  try {
    calls();
    return absl::OkStatus();
  } catch (const SQLite::Exception& error) {
    const int cause = errno;
    const int code = error.getErrorCode();
    // SQLite calls a quota or a limit on a file's size an I/O error.
    const bool no_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && no_room)) {
      return absl::ResourceExhaustedError(name + ": the disk is full");
    }
    if (code == SQLITE_BUSY) {
      return absl::UnavailableError(name + ": the database is locked by another process");
    }
    if (code == SQLITE_CANTOPEN && (cause == EMFILE || cause == ENFILE)) {
      return absl::UnavailableError(name + ": too many files are open");
    }
    const std::string message = absl::StrCat(name, ": ", error.what());
    return code == SQLITE_IOERR ? absl::UnavailableError(message) : absl::InternalError(message);
  }
}

// Binds a Value, which must stay until the statement's bindings are cleared.
struct Binder {
  void operator()(std::monostate /*null*/) const { statement.bind(index); }
  void operator()(int64_t integer) const { statement.bind(index, integer); }
  void operator()(double real) const { statement.bind(index, real); }
  void operator()(const std::string& text) const { statement.bindNoCopy(index, text); }
  void operator()(const Blob& blob) const {
    statement.bindNoCopy(index, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
  }

  SQLite::Statement& statement;
  int index;
};

}  // namespace

absl::StatusOr<Connection> Connection::Open(const std::filesystem::path& path) {
  CreatePrivateFile(path);
  std::unique_ptr<Handles> handles;
  KG_RETURN_IF_ERROR(StatusOfCalls(path.string(), [&] {
    handles = std::make_unique<Handles>(Handles{SQLite::Database(
        path.c_str(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE | SQLite::OPEN_NOMUTEX)});
  }));
  CheckpointUnderWriteLock(handles->database.getHandle());
  Connection connection(std::move(handles));
  connection.SetPatience(kPatience);
  return connection;
}

std::string Connection::RealPath() const {
  return sqlite3_db_filename(handles_->database.getHandle(), "main");
}

void Connection::SetPatience(absl::Duration patience) {
  // It cannot fail on an open database.
  handles_->database.setBusyTimeout(absl::ToInt64Milliseconds(patience));
}

absl::Status Connection::RunScript(const std::string& sql) {
  return StatusOfCalls(handles_->database.getFilename(), [&] { handles_->database.exec(sql); });
}

absl::Status Connection::Step(const std::string& sql, const Values& values,
                              absl::FunctionRef<void(const SQLite::Statement&)> visit) {
  SQLite::Statement* statement = nullptr;
  absl::Status status = StatusOfCalls(handles_->database.getFilename(), [&] {
    statement = &handles_->statements.try_emplace(sql, handles_->database, sql).first->second;
    int index = 0;
    for (const Value& value : values) std::visit(Binder{*statement, ++index}, value);
    while (statement->executeStep()) visit(*statement);
  });
  if (statement != nullptr) {
    statement->tryReset();
    statement->clearBindings();
  }
  return status;
}

absl::Status Connection::Run(const std::string& sql, const Values& values) {
  return Step(sql, values, [](const SQLite::Statement& /*row*/) {});
}

absl::StatusOr<int64_t> Connection::QueryInteger(const std::string& sql, const Values& values) {
  KG_ASSIGN_OR_RETURN(const auto numbers, QueryColumn<std::optional<int64_t>>(sql, values));
  if (numbers.size() == 1) {
    if (const std::optional<int64_t> number = numbers[0]) return *number;
  }
  return absl::InternalError(
      absl::StrCat(handles_->database.getFilename(), ": no number from ", sql));
}

absl::Status Connection::Transact(const std::function<absl::Status()>& body) {
  KG_RETURN_IF_ERROR(Run("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = Run("COMMIT");
  // This fails where SQLite has rolled back by itself.
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace kernelgate::db
