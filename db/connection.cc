#include "db/connection.h"

#include <sqlite3.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "db/checkpoint.h"
#include "db/private_files.h"

namespace kernelgate::db {
namespace {

// The value must outlive the statement.
int Bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return sqlite3_bind_double(statement, index, *real);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), nullptr, SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&value)) {
    return sqlite3_bind_blob64(statement, index, blob->bytes.data(), blob->bytes.size(), nullptr);
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace

int64_t IntegerIn(const std::string& column) {
  int64_t number = 0;
  return absl::SimpleAtoi(column, &number) ? number : 0;
}

absl::StatusOr<Connection> Connection::Open(const std::filesystem::path& path) {
  CreatePrivateFile(path);
  errno = 0;
  sqlite3* handle = nullptr;
  const int result =
      sqlite3_open_v2(path.c_str(), &handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(Handle(handle, sqlite3_close_v2), path.string());
  if (result != SQLITE_OK) return connection.LastError();
  connection.SetPatience(kPatience);
  CheckpointUnderWriteLock(handle);
  return connection;
}

std::string Connection::RealPath() const { return sqlite3_db_filename(handle_.get(), "main"); }

void Connection::SetPatience(absl::Duration patience) {
  sqlite3_busy_timeout(handle_.get(), absl::ToInt64Milliseconds(patience));
}

absl::Status Connection::LastError() const {
  // SQLite calls a quota or a limit on a file's size an I/O error, and after a failed commit
  // sqlite3_system_errno does not have the cause.
  const bool no_room = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  const int code = sqlite3_errcode(handle_.get());
  if (code == SQLITE_FULL || (code == SQLITE_IOERR && no_room)) {
    return absl::ResourceExhaustedError(name_ + ": the disk is full");
  }
  if (code == SQLITE_BUSY) {
    return absl::UnavailableError(name_ + ": the database is locked by another process");
  }
  const int cause = sqlite3_system_errno(handle_.get());
  if (code == SQLITE_CANTOPEN && (cause == EMFILE || cause == ENFILE)) {
    return absl::UnavailableError(name_ + ": too many files are open");
  }
  const std::string message = absl::StrCat(name_, ": ", sqlite3_errmsg(handle_.get()));
  return code == SQLITE_IOERR ? absl::UnavailableError(message) : absl::InternalError(message);
}

absl::Status Connection::RunScript(const std::string& sql) {
  errno = 0;
  const int result = sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr);
  return result == SQLITE_OK ? absl::OkStatus() : LastError();
}

absl::StatusOr<sqlite3_stmt*> Connection::Prepare(const char* sql) {
  constexpr size_t kMostStatements = 256;
  const auto known = statements_.find(std::string_view(sql));
  if (known != statements_.end()) return known->second.get();
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) {
    return LastError();
  }
  if (statements_.size() == kMostStatements) statements_.clear();
  statements_.emplace(sql, Statement(statement, sqlite3_finalize));
  return statement;
}

absl::StatusOr<std::vector<Row>> Connection::Query(const char* sql,
                                                   const std::vector<Value>& values) {
  errno = 0;
  KG_ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
  const absl::Cleanup release = [statement] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  int index = 0;
  for (const Value& value : values) {
    if (Bind(statement, ++index, value) != SQLITE_OK) return LastError();
  }
  std::vector<Row> rows;
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    Row& row = rows.emplace_back(sqlite3_column_count(statement));
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, i));
      if (data != nullptr) row[i].assign(data, sqlite3_column_bytes(statement, i));
    }
  }
  if (result != SQLITE_DONE) return LastError();
  return rows;
}

absl::StatusOr<int64_t> Connection::QueryInteger(const char* sql,
                                                 const std::vector<Value>& values) {
  KG_ASSIGN_OR_RETURN(const std::vector<Row> rows, Query(sql, values));
  int64_t number = 0;
  if (rows.size() == 1 && absl::SimpleAtoi(rows[0][0], &number)) return number;
  return absl::InternalError(absl::StrCat(name_, ": no number from ", sql));
}

absl::Status Connection::Transact(const std::function<absl::Status()>& body) {
  KG_RETURN_IF_ERROR(RunScript("BEGIN IMMEDIATE"));
  absl::Status status = body();
  if (status.ok()) status = RunScript("COMMIT");
  // This fails where SQLite has rolled back by itself.
  if (!status.ok()) RunScript("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace kernelgate::db
