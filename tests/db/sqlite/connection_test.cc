#include "db/sqlite/connection.h"

#include <sys/resource.h>

#include "tests/support/support.h"

namespace kernelgate::db {
namespace {

TEST(ConnectionTest, ColumnsComeBackAsTheyWereBound) {
  Connection connection = Must(Connection::Open(":memory:"));
  const std::string bytes("\xff\0a", 3);
  int rows = 0;
  ASSERT_OK(connection.ForEachRow(
      "SELECT ?1, ?2, ?3, typeof(?4), ?4, ?5, ?5, ?5",
      {INT64_MIN, bytes, Blob{bytes}, Blob{""}, Value()},
      [&](int64_t integer, const std::string& text, const std::string& blob,
          const std::string& type_of_empty, const std::optional<std::string>& empty,
          std::optional<int64_t> null, int64_t zero, const std::string& nothing) {
        ++rows;
        EXPECT_EQ(integer, INT64_MIN);
        EXPECT_EQ(text, bytes);
        EXPECT_EQ(blob, bytes);
        EXPECT_EQ(type_of_empty, "blob");
        EXPECT_EQ(empty, "");
        EXPECT_EQ(null, std::nullopt);
        EXPECT_EQ(zero, 0);
        EXPECT_EQ(nothing, "");
      }));
  EXPECT_EQ(rows, 1);
}

TEST(ConnectionTest, ErrorsAreStatusesAndLeaveTheStatementUsable) {
  Connection connection = Must(Connection::Open(":memory:"));
  ASSERT_OK(connection.RunScript("CREATE TABLE a (x UNIQUE)"));
  ASSERT_OK(connection.Run("INSERT INTO a VALUES (?)", {int64_t{1}}));
  EXPECT_TRUE(absl::IsInternal(connection.Run("INSERT INTO a VALUES (?)", {int64_t{1}})));
  EXPECT_OK(connection.Run("INSERT INTO a VALUES (?)", {int64_t{2}}));
  EXPECT_TRUE(absl::IsInternal(connection.Run("nonsense")));
  EXPECT_TRUE(absl::IsInternal(connection.ForEachRow("SELECT x FROM a", {}, [](int, int) {})));
  EXPECT_THAT(Must(connection.QueryColumn<int>("SELECT x FROM a")), testing::ElementsAre(1, 2));
  for (const char* sql : {"SELECT x FROM a", "SELECT x FROM a WHERE false", "SELECT NULL"}) {
    EXPECT_TRUE(absl::IsInternal(connection.QueryInteger(sql).status())) << sql;
  }
}

TEST(ConnectionTest, WhatMayPassIsUnavailable) {
  const TempDir folder = Must(TempDir::Create());
  const std::string path = folder.path() / "a.db";
  Connection holder = Must(Connection::Open(path));
  Connection other = Must(Connection::Open(path));
  other.SetPatience(absl::ZeroDuration());
  EXPECT_EQ(holder.Transact([&] { return other.RunScript("CREATE TABLE a (x)"); }),
            absl::UnavailableError(path + ": the database is locked by another process"));

  rlimit files = {};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &files), 0);
  const rlimit none = {0, files.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  const absl::Status opened = Connection::Open(path).status();
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
  EXPECT_EQ(opened, absl::UnavailableError(path + ": too many files are open"));
}

}  // namespace
}  // namespace kernelgate::db
