#include "db/migrations.h"

#include <google/protobuf/text_format.h>

#include "tests/db/database_fixture.h"

namespace kernelgate::db {
namespace {

using testing::HasSubstr;
using MigrationsTest = DatabaseFixture;

TEST_F(MigrationsTest, MigrationsApplyInOrderAndAllOrNone) {
  Connection connection = Must(Connection::Open(path_));
  std::vector<Migration> migrations = {{"CREATE TABLE a (x); INSERT INTO a VALUES (1)"}};
  ASSERT_OK(Migrate(connection, migrations));
  migrations.insert(migrations.end(), {{"UPDATE a SET x = x + 1"}, {"nonsense"}});
  EXPECT_FALSE(Migrate(connection, migrations).ok());
  EXPECT_EQ(Count("SELECT x FROM a"), 1);
  migrations.back() = {"UPDATE a SET x = 0", [](Connection&) { return absl::AbortedError(""); }};
  EXPECT_TRUE(absl::IsAborted(Migrate(connection, migrations)));
  EXPECT_EQ(Count("SELECT x FROM a"), 1);
  migrations.back() = {"UPDATE a SET x = x * 10"};
  ASSERT_OK(Migrate(connection, migrations));
  ASSERT_OK(Migrate(connection, migrations));
  EXPECT_EQ(Count("SELECT x FROM a"), 20);
  EXPECT_EQ(Count("PRAGMA user_version"), 3);
}

TEST_F(MigrationsTest, FilesThatAreNotOursAreLeftAlone) {
  const auto expect_refusal = [this](const char* words) {
    const std::string before = Must(ReadFile(path_));
    EXPECT_THAT(std::string(Store::Open(path_).status().message()), HasSubstr(words));
    EXPECT_TRUE(Must(ReadFile(path_)) == before);
    std::filesystem::remove(path_);
  };
  ASSERT_OK(WriteFile(path_, std::string(4096, 'x')));
  expect_refusal("not a database");
  ASSERT_OK(Must(Connection::Open(path_)).RunScript("CREATE TABLE recipes (x)"));
  expect_refusal("another program");
  ASSERT_OK(Store::Open(path_).status());
  ASSERT_OK(Must(Connection::Open(path_)).RunScript("PRAGMA user_version = 1000"));
  expect_refusal("newer kernelgate");
}

// The dump is of a database that schema 1 wrote, and must never be edited.
TEST_F(MigrationsTest, DatabaseOfSchemaOneOpensWhole) {
  ASSERT_OK(Must(Connection::Open(path_)).RunScript(Edited("tests/data/database_v1.sql")));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const v1::Grade passed = Must(store->GetGrade(1));
  EXPECT_EQ(passed.verdict(), v1::VERDICT_PASSED);
  EXPECT_EQ(passed.environment().compile_route(), "nvrtc");
  EXPECT_EQ(passed.trials_size(), 8);
  EXPECT_EQ(Must(store->GetGrade(2)).trials(0).mismatch().output(), "y");
  EXPECT_THAT(SourceOf(*store, 2), HasSubstr("cudaMemsetAsync"));
  EXPECT_EQ(Submit(*Must(Backlog::Open(*store))), 3);
  EXPECT_OK(store->PutBaseline({}));
}

// Likewise for schema 2. Its baseline has invented times.
TEST_F(MigrationsTest, DatabaseOfSchemaTwoOpensWhole) {
  ASSERT_OK(Must(Connection::Open(path_)).RunScript(Edited("tests/data/database_v2.sql")));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const v1::Grade passed = Must(store->GetGrade(1));
  EXPECT_EQ(passed.verdict(), v1::VERDICT_PASSED);
  EXPECT_EQ(passed.trials_size(), Count("SELECT count(*) FROM trials WHERE submission_id = 1"));
  EXPECT_GE(passed.trials_size(), 8);
  EXPECT_EQ(Must(store->GetGrade(2)).trials(0).seed(), 6445866644142338110);
  EXPECT_THAT(std::string(store->GetGrade(3).status().message()), HasSubstr("hipRTC does not"));
  EXPECT_THAT(std::string(store->GetGrade(4).status().message()), HasSubstr("server stopped"));
  EXPECT_TRUE(absl::IsInternal(Must(store->GetState(3)).failure));
  EXPECT_EQ(Count("SELECT count(*) FROM pending"), 0);
  EXPECT_THAT(SourceOf(*store, 4), HasSubstr("atomicAdd"));

  v1::Baseline::Key key;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
    task: "rmsnorm" task_version: "a825e100cf230a60" name: "naive" library: "NVRTC 13.0"
    environment { device_kind: DEVICE_KIND_CUDA device: "a card" protocol_version: 3 })",
                                                            &key));
  EXPECT_EQ(Must(store->GetBaseline(key)).cases(0).time().median_us(), 50);
  EXPECT_EQ(Submit(*Must(Backlog::Open(*store))), 5);
}

TEST_F(MigrationsTest, WhatWasPendingInSchemaThreeIsStillWantedByItsOwner) {
  std::vector<Migration> migrations = Migrations();
  migrations.resize(3);
  Connection old = Must(Connection::Open(path_));
  ASSERT_OK(Migrate(old, migrations));
  ASSERT_OK(old.RunScript(
      "INSERT INTO submissions (created_at, task, file_name, source, source_sha256, owner) "
      "VALUES ('2026-01-01T00:00:00Z', 't', 'a.cu', x'3b', '', 'ann');"
      "INSERT INTO pending VALUES (1, 77, 'a card', 2)"));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const auto adopter = Must(Backlog::Open(*store));
  EXPECT_TRUE(Must(adopter->Adopt([](const auto&, const auto&) { return true; })));
  EXPECT_THAT(Must(adopter->Expire(absl::Now())), testing::IsEmpty());
  EXPECT_THAT(Must(adopter->FailUnclaimed({1}, absl::CancelledError(""))), testing::IsEmpty());
  EXPECT_EQ(NextOf(*adopter).value().attempts, 2);
  EXPECT_EQ(Count("SELECT count(*) FROM pending WHERE queue = 'ann'"), 1);
}

// Likewise for schema 4, which a killed server left with one submission pending.
TEST_F(MigrationsTest, DatabaseOfSchemaFourOpensWhole) {
  ASSERT_OK(Must(Connection::Open(path_)).RunScript(Edited("tests/data/database_v4.sql")));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  EXPECT_EQ(Must(store->GetGrade(1)).trials_size(), 8);
  EXPECT_EQ(Must(store->GetGrade(1)).owner(), "ada");
  EXPECT_EQ(Count("SELECT count(*) FROM tokens"), 1);
  const auto adopter = Must(Backlog::Open(*store));
  EXPECT_TRUE(Must(adopter->Adopt([](const auto&, const auto&) { return true; })));
  EXPECT_EQ(NextOf(*adopter).value().id, 2);

  // A request id and a digest of that release still find tadopter submissions.
  Request repeat = {Must(store->GetSpec(1))};
  repeat.request_id = "two";
  Request equal = {Must(store->GetSpec(2))};
  const std::vector<Receipt> receipts = Must(adopter->Add({repeat, equal}, {"the emulator", 10}));
  EXPECT_EQ(receipts[0].id, 1);
  EXPECT_EQ(receipts[1].id, 2);
}

}  // namespace
}  // namespace kernelgate::db
