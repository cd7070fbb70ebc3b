// One connection to an SQLite database, through SQLiteCpp. Every value is a bound parameter, every
// column is read as the type that the caller names, and no exception leaves it.

#ifndef KERNELGATE_DB_SQLITE_CONNECTION_H_
#define KERNELGATE_DB_SQLITE_CONNECTION_H_

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace kernelgate::db {

struct Blob {
  std::string bytes;
};
// A statement's parameter. A std::string is TEXT, and Value() is NULL.
using Value = std::variant<std::monostate, int64_t, double, std::string, Blob>;
using Values = std::vector<Value>;

inline Value TextOrNull(const std::string& text) { return text.empty() ? Value() : Value(text); }

// T is an integer, a bool, an enum, a std::string or an optional of one. NULL is read as T(), so
// only an optional tells it from 0 or "".
template <typename T>
T ColumnAs(const SQLite::Column& column) {
  if constexpr (std::same_as<T, std::string>) {
    return column.getString();
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    return static_cast<T>(column.getInt64());
  } else {
    return column.isNull() ? T() : T(ColumnAs<typename T::value_type>(column));
  }
}

// Not thread-safe. A full disk is RESOURCE_EXHAUSTED. A lock, an I/O error or a shortage of
// descriptors, which may also pass, is UNAVAILABLE. Any other error is INTERNAL.
//
// A statement is prepared once and kept until the connection closes, so its text must not be made
// from data.
class Connection {
 public:
  static constexpr absl::Duration kPatience = absl::Seconds(10);

  // Creates the file if there is none, for its owner alone.
  static absl::StatusOr<Connection> Open(const std::filesystem::path& path);

  // The same by whatever link it was reached. Empty for a database in memory.
  std::string RealPath() const;

  // How long a statement waits for another connection's lock.
  void SetPatience(absl::Duration patience);

  // Statements without parameters, separated by semicolons. These are not kept.
  absl::Status RunScript(const std::string& sql);

  // For a statement whose rows, if it has any, are of no interest.
  absl::Status Run(const std::string& sql, const Values& values = {});

  // Calls `visit` for each row. It has one parameter for each column, of a type that ColumnAs
  // reads, and must not use the connection. After an error it may have seen some of the rows.
  template <typename Visit>
  absl::Status ForEachRow(const std::string& sql, const Values& values, const Visit& visit) {
    const std::function typed = visit;
    return Step(sql, values, [&typed](const SQLite::Statement& row) { CallWith(row, typed); });
  }

  // For a statement that gives one column.
  template <typename T>
  absl::StatusOr<std::vector<T>> QueryColumn(const std::string& sql, const Values& values = {}) {
    std::vector<T> column;
    absl::Status status =
        ForEachRow(sql, values, [&column](T&& value) { column.push_back(std::move(value)); });
    if (!status.ok()) return status;
    return column;
  }

  // For a statement that gives exactly one number, which is not NULL.
  absl::StatusOr<int64_t> QueryInteger(const std::string& sql, const Values& values = {});

  // Holds the write lock while `body` runs. Commits if it succeeds, and otherwise leaves the
  // database as it was.
  absl::Status Transact(const std::function<absl::Status()>& body);

 private:
  struct Handles {
    SQLite::Database database;
    // By their text. They must be destroyed before the database.
    std::unordered_map<std::string, SQLite::Statement> statements = {};
  };

  explicit Connection(std::unique_ptr<Handles> handles) : handles_(std::move(handles)) {}

  template <typename... Columns>
  static void CallWith(const SQLite::Statement& row, const std::function<void(Columns...)>& visit) {
    [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
      visit(ColumnAs<std::remove_cvref_t<Columns>>(row.getColumn(kIndex))...);
    }
    (std::make_integer_sequence<int, sizeof...(Columns)>());
  }

  // Runs the statement to its end, and leaves it ready for the next use whatever happens.
  absl::Status Step(const std::string& sql, const Values& values,
                    absl::FunctionRef<void(const SQLite::Statement&)> visit);

  std::unique_ptr<Handles> handles_;
};

}  // namespace kernelgate::db

#endif  // KERNELGATE_DB_SQLITE_CONNECTION_H_
