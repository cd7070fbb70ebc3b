// A thin layer over SQLite, in which every value is a bound parameter.

#ifndef KERNELGATE_DB_CONNECTION_H_
#define KERNELGATE_DB_CONNECTION_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kernelgate::db {

struct Blob {
  std::string bytes;
};
using Null = std::monostate;
using Value = std::variant<Null, int64_t, double, std::string, Blob>;

// Each column as SQLite's bytes for it, so numbers come as text. NULL is empty.
using Row = std::vector<std::string>;

// The number in a column, or 0 for NULL.
int64_t IntegerIn(const std::string& column);

// Not thread-safe. A full disk is RESOURCE_EXHAUSTED. A lock, an I/O error or a shortage of
// descriptors, which may also pass, is UNAVAILABLE.
class Connection {
 public:
  static constexpr absl::Duration kPatience = absl::Seconds(10);

  // Creates the file if there is none, for its owner alone.
  static absl::StatusOr<Connection> Open(const std::filesystem::path& path);

  // The same by whatever link it was reached. Empty for a database in memory.
  std::string RealPath() const;

  // How long a statement waits for another connection's lock.
  void SetPatience(absl::Duration patience);

  // Statements without parameters, separated by semicolons.
  absl::Status RunScript(const std::string& sql);

  absl::StatusOr<std::vector<Row>> Query(const char* sql, const std::vector<Value>& values = {});
  // For a statement that gives nothing.
  absl::Status Run(const char* sql, const std::vector<Value>& values) {
    return Query(sql, values).status();
  }
  // For a statement that gives one number.
  absl::StatusOr<int64_t> QueryInteger(const char* sql, const std::vector<Value>& values = {});

  // Commits if `body` succeeds, and otherwise leaves the database as it was.
  absl::Status Transact(const std::function<absl::Status()>& body);

 private:
  using Handle = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
  Connection(Handle handle, std::string name)
      : handle_(std::move(handle)), name_(std::move(name)) {}
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  absl::Status LastError() const;
  absl::StatusOr<sqlite3_stmt*> Prepare(const char* sql);

  Handle handle_;
  std::string name_;
  // By their text. Parsing a statement takes longer than running most.
  std::map<std::string, Statement, std::less<>> statements_;
};

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_CONNECTION_H_
