#include "db/store.h"

#include <google/protobuf/text_format.h>

#include "db/backlog.h"
#include "db/migrations.h"
#include "db/records.h"
#include "tests/support/support.h"

namespace kernelgate::db {
namespace {

using testing::HasSubstr;

class StoreTest : public testing::Test {
 protected:
  static v1::Grade GradeWithTrials(int64_t id, const std::vector<int>& numbers) {
    v1::Grade grade;
    grade.set_id(id);
    grade.set_verdict(v1::VERDICT_PASSED);
    grade.mutable_environment()->set_device("a card");
    for (const int number : numbers) {
      v1::Trial& trial = *grade.add_trials();
      trial.set_number(number);
      trial.set_seed(INT64_MAX - number);
    }
    return grade;
  }

  static std::optional<Pending> NextOf(Backlog& backlog, const std::set<int64_t>& taken = {}) {
    return Must(backlog.Next(taken, [](const auto& candidates) { return candidates[0].id; }));
  }

  int64_t Count(const char* sql) { return Must(Must(Connection::Open(path_)).QueryInteger(sql)); }

  const TempDir folder_ = Must(TempDir::Create());
  const std::filesystem::path path_ = folder_.path() / "grades.db";
};

TEST_F(StoreTest, KeepsEverythingAcrossReopeningWithOneRowForEachSeed) {
  const Submission submission = {"'); DROP TABLE grades; --", "a.cu", std::string("\xff\0\r\n", 4)};
  const int64_t id = Must(Must(Store::Open(path_))->AddSubmission(submission, absl::UnixEpoch()));
  const v1::Grade grade = GradeWithTrials(id, {1, 2, 3});
  ASSERT_OK(Must(Store::Open(path_))->AddGrade(grade));

  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  EXPECT_EQ(Must(store->GetGrade(id)).DebugString(), grade.DebugString());
  EXPECT_EQ(Must(store->GetSubmission(id)).task, submission.task);
  EXPECT_EQ(Must(store->GetSubmission(id)).source, submission.source);
  EXPECT_EQ(Count("SELECT count(DISTINCT seed) FROM trials JOIN grades USING (submission_id) WHERE "
                  "device = 'a card'"),
            3);
  EXPECT_TRUE(absl::IsNotFound(store->GetGrade(id + 1).status()));
}

TEST_F(StoreTest, GradeIsStoredWholeOrNotAtAll) {
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const int64_t id = Must(store->AddSubmission({"t", "a.cu", ";"}, absl::UnixEpoch()));
  EXPECT_FALSE(store->AddGrade(GradeWithTrials(id, {1, 2, 2})).ok());
  EXPECT_EQ(Count("SELECT (SELECT count(*) FROM trials) + (SELECT count(*) FROM grades)"), 0);
  ASSERT_OK(store->AddFailure(id, "no GPU"));
  EXPECT_THAT(std::string(store->GetGrade(id).status().message()), HasSubstr("no GPU"));
}

TEST_F(StoreTest, MigrationsApplyInOrderAndAllOrNone) {
  Connection connection = Must(Connection::Open(path_));
  std::vector<std::string> migrations = {"CREATE TABLE a (x); INSERT INTO a VALUES (1)"};
  ASSERT_OK(Migrate(connection, migrations));
  migrations.insert(migrations.end(), {"UPDATE a SET x = x + 1", "nonsense"});
  EXPECT_FALSE(Migrate(connection, migrations).ok());
  EXPECT_EQ(Count("SELECT x FROM a"), 1);
  migrations.back() = "UPDATE a SET x = x * 10";
  ASSERT_OK(Migrate(connection, migrations));
  ASSERT_OK(Migrate(connection, migrations));
  EXPECT_EQ(Count("SELECT x FROM a"), 20);
  EXPECT_EQ(Count("PRAGMA user_version"), 3);
}

TEST_F(StoreTest, FilesThatAreNotOursAreLeftAlone) {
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

TEST_F(StoreTest, BaselineServesOnlyItsOwnKey) {
  v1::Baseline baseline;
  v1::Baseline::Key& key = *baseline.mutable_key();
  key.set_task("gemm");
  key.set_library("PyTorch 2.11.0");
  key.mutable_environment()->set_device_id("one card");
  ASSERT_OK(Must(Store::Open(path_))->PutBaseline(baseline));
  baseline.add_cases()->set_trials(7);
  ASSERT_OK(Must(Store::Open(path_))->PutBaseline(baseline));

  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  EXPECT_EQ(Must(store->GetBaseline(key)).DebugString(), baseline.DebugString());
  EXPECT_EQ(Count("SELECT count(*) FROM baselines"), 1);
  std::vector<v1::Baseline::Key> others(4, key);
  others[0].set_library("PyTorch 2.12.0");
  others[1].set_task_version("new");
  others[2].set_source_sha256("edited");
  others[3].mutable_environment()->set_device_id("another card");
  for (const auto& other : others)
    EXPECT_TRUE(absl::IsNotFound(store->GetBaseline(other).status()));
}

TEST_F(StoreTest, ResentCodeKeepsItsFirstTime) {
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const auto timed = [&](const std::string& owner, double time_us) {
    v1::Grade grade = GradeWithTrials(
        Must(store->AddSubmission({"t", "a.cu", ";", owner}, absl::UnixEpoch())), {});
    grade.set_code_sha256("code");
    grade.set_task_version("version");
    grade.mutable_timing()->mutable_time()->set_median_us(time_us);
    grade.mutable_timing()->mutable_standing_time()->set_median_us(time_us);
    return grade;
  };
  const auto expect_standing = [&](const v1::Grade& grade, double standing_us) {
    ASSERT_OK(store->AddGrade(grade));
    const v1::Timing timing = Must(store->GetGrade(grade.id())).timing();
    EXPECT_EQ(timing.time().median_us(), grade.timing().time().median_us());
    EXPECT_EQ(timing.standing_time().median_us(), standing_us);
    EXPECT_EQ(timing.repeat(), standing_us != timing.time().median_us());
  };
  v1::Grade untimed = timed("ann", 1);
  untimed.clear_timing();
  ASSERT_OK(store->AddGrade(untimed));
  const v1::Grade overtaken = timed("ann", 9);
  expect_standing(timed("ann", 10), 10);
  expect_standing(overtaken, 10);
  expect_standing(timed("ann", 8), 10);
  v1::Grade on_twin = timed("ann", 12);
  on_twin.mutable_environment()->set_device_id("another card");
  expect_standing(on_twin, 10);

  std::vector<v1::Grade> others = {timed("bob", 7), timed("ann", 7), timed("ann", 7),
                                   timed("ann", 7)};
  others[1].set_code_sha256("other code");
  others[2].set_task_version("other version");
  others[3].mutable_environment()->set_device("another model");
  for (const v1::Grade& other : others) expect_standing(other, 7);
  EXPECT_EQ(Count("SELECT count(*) FROM grades WHERE code_sha256 = 'code'"), 8);
}

TEST_F(StoreTest, PendingSubmissionIsFinishedOnceAndOnlyByItsServer) {
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const auto backlog = Must(Backlog::Open(*store));
  const auto other = Must(Backlog::Open(*store));
  const int64_t id = Must(backlog->Add({{{"t", "a.cu", ";"}}}, {"a card", 1}))[0].id;
  ASSERT_OK(other->Finish(GradeWithTrials(id, {1})));
  EXPECT_FALSE(backlog->Finish(GradeWithTrials(id, {1, 1})).ok());
  EXPECT_EQ(NextOf(*backlog).value().id, id);
  EXPECT_FALSE(NextOf(*backlog, {id}).has_value());

  ASSERT_OK(backlog->Finish(GradeWithTrials(id, {1, 2})));
  ASSERT_OK(backlog->Finish(GradeWithTrials(id, {1, 2, 3})));
  ASSERT_OK(backlog->Fail(id, absl::CancelledError("too late")));
  EXPECT_EQ(Must(store->GetGrade(id)).trials_size(), 2);
  EXPECT_OK(Must(store->GetFate(id)).failure);
  EXPECT_FALSE(NextOf(*backlog).has_value());
}

TEST_F(StoreTest, HeirTakesWhatItWantsOfADeadServerByWhateverPath) {
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  auto server = Must(Backlog::Open(*store));
  Must(server->Add({{{"known", "a.cu", ";"}}, {{"unknown", "a.cu", ";"}}}, {"a card", 9}));
  auto private_server = Must(Backlog::Open(*store));
  Must(private_server->Add({{{"known", "a.cu", ";"}}}, {"", 9}));

  std::filesystem::create_symlink(path_, folder_.path() / "link.db");
  const std::unique_ptr<Store> linked = Must(Store::Open(folder_.path() / "link.db"));
  const auto heir = Must(Backlog::Open(*linked));
  const auto wanted = [](const std::string&, const std::string& task) { return task == "known"; };
  EXPECT_FALSE(Must(heir->Inherit(wanted)));
  EXPECT_EQ(Count("SELECT count(*) FROM pending"), 3);

  server.reset();
  private_server.reset();
  EXPECT_TRUE(Must(heir->Inherit(wanted)));
  EXPECT_EQ(NextOf(*heir).value().id, 1);
  EXPECT_FALSE(NextOf(*heir, {1}).has_value());
  EXPECT_NE(Must(store->GetFate(2)).server, 0);
  EXPECT_TRUE(absl::IsAborted(Must(store->GetFate(3)).failure));
}

TEST_F(StoreTest, FullDiskIsSaidPlainly) {
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  ASSERT_OK(store->Read([](Connection& c) { return c.RunScript("PRAGMA max_page_count = 1"); }));
  const absl::Status status =
      store->AddSubmission({"t", "a.cu", std::string(1 << 16, ';')}, absl::Now()).status();
  EXPECT_EQ(status, absl::ResourceExhaustedError(path_.string() + ": the disk is full"));
}

// The dump is of a database that schema 1 wrote, and must never be edited.
TEST_F(StoreTest, DatabaseOfSchemaOneOpensWhole) {
  ASSERT_OK(Must(Connection::Open(path_)).RunScript(Edited("tests/data/database_v1.sql")));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const v1::Grade passed = Must(store->GetGrade(1));
  EXPECT_EQ(passed.verdict(), v1::VERDICT_PASSED);
  EXPECT_EQ(passed.environment().compile_route(), "nvrtc");
  EXPECT_EQ(passed.trials_size(), 8);
  EXPECT_EQ(Must(store->GetGrade(2)).trials(0).mismatch().output(), "y");
  EXPECT_THAT(Must(store->GetSubmission(2)).source, HasSubstr("cudaMemsetAsync"));
  EXPECT_EQ(Must(store->AddSubmission({"t", "a.cu", ";"}, absl::UnixEpoch())), 3);
  EXPECT_OK(store->PutBaseline({}));
}

// Likewise for schema 2. Its baseline has invented times.
TEST_F(StoreTest, DatabaseOfSchemaTwoOpensWhole) {
  ASSERT_OK(Must(Connection::Open(path_)).RunScript(Edited("tests/data/database_v2.sql")));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const v1::Grade passed = Must(store->GetGrade(1));
  EXPECT_EQ(passed.verdict(), v1::VERDICT_PASSED);
  EXPECT_EQ(passed.trials_size(), Count("SELECT count(*) FROM trials WHERE submission_id = 1"));
  EXPECT_GE(passed.trials_size(), 8);
  EXPECT_EQ(Must(store->GetGrade(2)).trials(0).seed(), 6445866644142338110);
  EXPECT_THAT(std::string(store->GetGrade(3).status().message()), HasSubstr("hipRTC does not"));
  EXPECT_THAT(std::string(store->GetGrade(4).status().message()), HasSubstr("server stopped"));
  EXPECT_TRUE(absl::IsInternal(Must(store->GetFate(3)).failure));
  EXPECT_EQ(Count("SELECT count(*) FROM pending"), 0);
  EXPECT_THAT(Must(store->GetSubmission(4)).source, HasSubstr("atomicAdd"));

  v1::Baseline::Key key;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
    task: "rmsnorm" task_version: "a825e100cf230a60" name: "naive" library: "NVRTC 13.0"
    environment { device_kind: DEVICE_KIND_CUDA device: "a card" protocol_version: 3 })",
                                                            &key));
  EXPECT_EQ(Must(store->GetBaseline(key)).cases(0).time().median_us(), 50);
  EXPECT_EQ(Must(store->AddSubmission({"t", "a.cu", ";"}, absl::UnixEpoch())), 5);
}

// Likewise for schema 4, which a killed server left with one submission pending.
TEST_F(StoreTest, DatabaseOfSchemaFourOpensWhole) {
  ASSERT_OK(Must(Connection::Open(path_)).RunScript(Edited("tests/data/database_v4.sql")));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  EXPECT_EQ(Must(store->GetGrade(1)).trials_size(), 8);
  EXPECT_EQ(Must(store->GetGrade(1)).owner(), "ada");
  EXPECT_EQ(Count("SELECT count(*) FROM tokens"), 1);
  const auto heir = Must(Backlog::Open(*store));
  EXPECT_TRUE(Must(heir->Inherit([](const auto&, const auto&) { return true; })));
  EXPECT_EQ(NextOf(*heir).value().id, 2);

  // A request id and a digest of that release still find their submissions.
  Request repeat = {Must(store->GetSubmission(1))};
  repeat.submission.request_id = "two";
  Request equal = {Must(store->GetSubmission(2))};
  equal.submission.request_id = "";
  const std::vector<Receipt> receipts = Must(heir->Add({repeat, equal}, {"the emulator", 10}));
  EXPECT_EQ(receipts[0].id, 1);
  EXPECT_EQ(receipts[1].id, 2);
}

TEST_F(StoreTest, WritesThatShareACommitFailAlone) {
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  std::vector<std::thread> writers;
  writers.reserve(16);
  for (int writer = 0; writer < 16; ++writer) {
    writers.emplace_back([&store, fails = writer % 2 == 0] {
      const absl::Status wanted = fails ? absl::AbortedError("on purpose") : absl::OkStatus();
      for (int i = 0; i < 20; ++i) {
        EXPECT_EQ(store->Write([&](Connection& connection) {
          Must(InsertSubmission(connection, {fails ? "lost" : "kept", "a.cu", ";"}, absl::Now()));
          return absl::Status(wanted);
        }),
                  wanted);
      }
    });
  }
  for (std::thread& writer : writers) writer.join();
  EXPECT_EQ(Count("SELECT count(*) FROM submissions WHERE task = 'kept'"), 160);
  EXPECT_EQ(Count("SELECT count(*) FROM submissions"), 160);
}

TEST_F(StoreTest, WhatWasPendingInSchemaThreeIsStillWantedByItsOwner) {
  std::vector<std::string> migrations = Migrations();
  migrations.resize(3);
  Connection old = Must(Connection::Open(path_));
  ASSERT_OK(Migrate(old, migrations));
  ASSERT_OK(old.RunScript(
      "INSERT INTO submissions (created_at, task, file_name, source, source_sha256, owner) "
      "VALUES ('2026-01-01T00:00:00Z', 't', 'a.cu', x'3b', '', 'ann');"
      "INSERT INTO pending VALUES (1, 77, 'a card', 2)"));
  const std::unique_ptr<Store> store = Must(Store::Open(path_));
  const auto heir = Must(Backlog::Open(*store));
  EXPECT_TRUE(Must(heir->Inherit([](const auto&, const auto&) { return true; })));
  EXPECT_THAT(Must(heir->Expire(absl::Now())), testing::IsEmpty());
  EXPECT_THAT(Must(heir->FailUnclaimed({1}, absl::CancelledError(""))), testing::IsEmpty());
  EXPECT_EQ(NextOf(*heir).value().attempts, 2);
  EXPECT_EQ(Count("SELECT count(*) FROM pending WHERE queue = 'ann'"), 1);
}

}  // namespace
}  // namespace kernelgate::db
