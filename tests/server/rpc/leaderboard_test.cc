// The leaderboard, on invented grades.

#include <random>

#include "absl/strings/str_join.h"
#include "db/leaderboard/boards.h"
#include "server/rpc/ranking.h"
#include "tests/support/boards.h"
#include "tests/support/scripted_service.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;

class LeaderboardTest : public BoardFixture {
 protected:
  using BoardStub = v1::LeaderboardService::Stub;

  LeaderboardTest() {
    options_.listen = "";
    Serve();
    board_.set_task("rmsnorm");
  }

  template <typename Request, typename Reply>
  absl::StatusOr<Reply> Ask(grpc::Status (BoardStub::*method)(grpc::ClientContext*, const Request&,
                                                              Reply*),
                            const std::type_identity_t<Request>& request) {
    BoardStub stub(server_->LocalChannel());
    grpc::ClientContext context;
    Reply reply;
    const grpc::Status status = (stub.*method)(&context, request, &reply);
    if (status.ok()) return reply;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }

  // "1 ann 10, 2 bob 20"
  std::string Shown() {
    const v1::Board board = Must(Ask(&BoardStub::GetBoard, board_));
    return absl::StrJoin(board.entries(), ", ", [](std::string* out, const v1::Entry& entry) {
      absl::StrAppend(out, entry.rank(), " ", entry.entrant().owner(), " ",
                      entry.time().median_us());
    });
  }

  void Withdraw(int64_t id) {
    v1::WithdrawEntryRequest request;
    request.set_grade_id(id);
    EXPECT_EQ(Must(Ask(&BoardStub::WithdrawEntry, request)).state(), v1::Entry::STATE_WITHDRAWN);
  }

  v1::GetBoardRequest board_;
};

TEST_F(LeaderboardTest, FirstPlaceShowsOnlyWithItsSecondTime) {
  const int64_t ann = Keep(Timed("ann", 10));
  Keep(Timed("bob", 20));
  EXPECT_EQ(Shown(), "");
  Confirm(ann, 11);
  EXPECT_EQ(Shown(), "1 ann 11, 2 bob 20");

  const int64_t lucky = Keep(Timed("cy", 5));
  const int64_t tied = Keep(Timed("di", 11.1));
  const int64_t wrong = Keep(Timed("bob", 3));
  EXPECT_EQ(Shown(), "1 ann 11, 2 bob 20");
  EXPECT_EQ(Must(Ask(&BoardStub::GetBoard, board_)).awaiting_confirmation(), 3);
  Confirm(wrong, 0);
  Confirm(lucky, 15);
  Confirm(tied, 11.2);
  EXPECT_EQ(Shown(), "1 ann 11, 1 di 11.2, 3 cy 15, 4 bob 20");
}

TEST_F(LeaderboardTest, WithdrawalCoversTheSameCodeAndTheNextMustBeConfirmed) {
  const v1::Grade cheat = Timed("eve", 3);
  const int64_t first = Keep(cheat);
  Confirm(first, 4);
  const int64_t bob = Keep(Timed("bob", 20));
  Keep(cheat);
  EXPECT_EQ(Shown(), "1 eve 4, 2 bob 20");
  Withdraw(first);
  Keep(cheat);
  EXPECT_EQ(Shown(), "");
  Confirm(bob, 21);
  EXPECT_EQ(Shown(), "1 bob 21");
}

TEST_F(LeaderboardTest, TextThatNvccRefusesDoesNotBarItsCorrection) {
  const v1::Grade grade = Timed("ann", 10);
  v1::Grade refused = grade;
  refused.clear_timing();
  refused.clear_coverage();
  refused.set_confirms(Keep(grade));
  Keep(refused);
  EXPECT_EQ(Must(db::SelectEntry(connection_, refused.confirms())).state(),
            v1::Entry::STATE_REJECTED);
  Confirm(Keep(grade), 10);
  EXPECT_EQ(Shown(), "1 ann 10");
}

TEST_F(LeaderboardTest, BoardMixesNoVersionsOrGpusAndHoldsNoEmulatorGrade) {
  Keep(Timed("ann", 10));
  Keep(Timed("bob", 20));
  std::vector<v1::Grade> others(5, Timed("eve", 5));
  others[0].set_task_version("another");
  others[1].mutable_environment()->set_protocol_version(kProtocolVersion - 1);
  others[2].mutable_environment()->set_device_kind(v1::DEVICE_KIND_EMULATOR);
  others[3].mutable_comparison();
  others[4].mutable_environment()->set_device("Another GPU");
  for (const v1::Grade& other : others) Keep(other);
  ConfirmAll();
  EXPECT_EQ(Shown(), "1 ann 10, 2 bob 20");
  EXPECT_EQ(Count("SELECT count(*) FROM entries"), 5);
  board_.mutable_arena()->set_gpu("Another GPU");
  EXPECT_EQ(Shown(), "1 eve 5");
}

TEST_F(LeaderboardTest, FiltersAndPagesAgreeWithAScanOfAllEntries) {
  std::mt19937 random(5);
  std::vector<int64_t> ids;
  for (int i = 0; i < 1500; ++i) {
    v1::Grade grade = Timed(i % 11 == 0 ? "bob" : "ann", 10 + random() % 90'000 / 1000.0,
                            absl::StrCat("m", random() % 2), absl::StrCat("r", random() % 2));
    grade.clear_trials();
    ids.push_back(Keep(grade));
    if (i % 100 == 0) ConfirmAll();
  }
  for (int i = 0; i < 8; ++i) {
    ConfirmAll();
    Withdraw(Must(Ask(&BoardStub::GetBoard, board_)).entries(i % 4).grade_id());
  }
  std::vector<v1::Entry> all;
  all.reserve(ids.size());
  for (const int64_t id : ids) all.push_back(Must(db::SelectEntry(connection_, id)));

  for (int round = 0; round < 40; ++round) {
    v1::EntryFilter& filter = *board_.mutable_filter() = {};
    const int64_t since = random() % 1500;
    const int64_t until = since + random() % 1500;
    *filter.mutable_since() = db::TimestampAt(absl::ToUnixMicros(SentAt(since)));
    *filter.mutable_until() = db::TimestampAt(absl::ToUnixMicros(SentAt(until)));
    if (round % 2 == 0) filter.set_run("r1");
    if (round % 3 == 0) filter.set_model("m0");
    std::map<std::string, double> wanted;
    std::vector<int64_t> wanted_history;
    for (const v1::Entry& entry : all) {
      if (entry.grade_id() < since || entry.grade_id() >= until ||
          (filter.has_run() && entry.run() != "r1"))
        continue;
      const std::string who = entry.entrant().owner() + entry.entrant().model();
      if (who == "bobm0") wanted_history.insert(wanted_history.begin(), entry.grade_id());
      if (entry.state() > v1::Entry::STATE_CONFIRMED ||
          (filter.has_model() && entry.entrant().model() != "m0"))
        continue;
      double& best = wanted.try_emplace(who, 1e9).first->second;
      best = std::min(best, entry.time().median_us());
    }
    std::map<std::string, double> found;
    board_.mutable_page()->set_size(3);
    do {
      const v1::Board page = Must(Ask(&BoardStub::GetBoard, board_));
      for (const v1::Entry& entry : page.entries()) {
        EXPECT_TRUE(found
                        .emplace(entry.entrant().owner() + entry.entrant().model(),
                                 entry.time().median_us())
                        .second);
      }
      board_.mutable_page()->set_token(page.next_page_token());
    } while (!board_.page().token().empty());
    EXPECT_EQ(found, wanted) << filter.DebugString();

    v1::GetHistoryRequest request;
    request.mutable_entrant()->set_owner("bob");
    request.mutable_entrant()->set_model("m0");
    request.set_task(round % 5 == 0 ? "rmsnorm" : "");
    *request.mutable_filter() = filter;
    request.mutable_page()->set_size(7);
    std::vector<int64_t> history;
    do {
      const v1::History page = Must(Ask(&BoardStub::GetHistory, request));
      for (const v1::Entry& entry : page.entries()) history.push_back(entry.grade_id());
      request.mutable_page()->set_token(page.next_page_token());
    } while (!request.page().token().empty());
    EXPECT_EQ(history, wanted_history);
  }
}

TEST(RankingTest, TiesDoNotChainAndAMissingTaskScoresNothing) {
  const auto best = [](int64_t entrant, double time) {
    return db::Best{entrant, 0, time, time - 1, time + 1};
  };
  EXPECT_EQ(RankBests({best(1, 10), best(2, 12), best(3, 13), best(4, 14), best(5, 20)}),
            (std::vector{1, 1, 3, 3, 5}));
  const std::vector<Standing> standings =
      RankAcross({{best(1, 100), best(2, 200)}, {best(2, 50)}, {}, {}});
  ASSERT_EQ(standings.size(), 2);
  EXPECT_EQ(standings[0].entrant, 2);
  EXPECT_DOUBLE_EQ(standings[0].row.score(), 37.5);
  EXPECT_DOUBLE_EQ(standings[1].row.score(), 25);
  EXPECT_EQ(standings[1].row.rank(), 2);
}

TEST_F(LeaderboardTest, RunCountsEveryGradeOnceInFewSteps) {
  for (int i = 0; i < 1200; ++i) {
    v1::Grade grade = Timed("ann", 20, "m", "run");
    grade.clear_trials();
    if (i < 300) grade.clear_timing();
    if (i < 300) grade.set_verdict(v1::VERDICT_WRONG_ANSWER);
    Keep(grade);
  }
  v1::GetRunRequest request;
  request.set_id(Must(Ask(&BoardStub::ListRuns, {})).runs(0).id());
  const v1::Run run = Must(Ask(&BoardStub::GetRun, request));
  EXPECT_EQ(run.total().passed(), 900);
  EXPECT_NEAR(run.total().floor_share(), 0.1, 1e-6);
  ASSERT_THAT(run.steps_size(), testing::AllOf(testing::Ge(30), testing::Le(60)));
  EXPECT_EQ(run.steps(0).passed(), 0);
  int64_t grades = 0;
  for (const v1::Run::Step& step : run.steps()) grades += step.grades();
  EXPECT_EQ(grades, 1200);
}

TEST_F(LeaderboardTest, CommandsFollowTheRoles) {
  const int64_t entry = Keep(Timed("ann", 10, "big model", "first run"));
  ConfirmAll();
  Keep(Timed("ann", 5, "big model"));
  for (const auto& [owner, role] : Edits{{"ann", "submit"}, {"reader", "read"}, {"boss", "admin"}})
    MakeToken(owner, {role});
  options_.listen = "127.0.0.1:0";
  Serve();
  const auto as = [&](const std::string& who, const std::string& command) {
    return "$K " + command + remote_ + " --token-file " + who;
  };
  for (const char* command :
       {"leaderboard", "leaderboard rmsnorm", "leaderboard --history bob", "status"}) {
    EXPECT_TRUE(Exits(3, as("ann", command), "role read"));
    EXPECT_TRUE(Exits(0, as("reader", command)));
  }
  EXPECT_TRUE(Exits(0, as("reader", "leaderboard rmsnorm --run 'first run' --since 2026-01-01")));
  EXPECT_THAT(out_, testing::ContainsRegex("1 +ann +big model +10.0 µs"));
  EXPECT_TRUE(Exits(0, as("reader", "leaderboard --history ann --model 'big model'")));
  EXPECT_THAT(out_, testing::Not(HasSubstr("awaiting")));
  EXPECT_TRUE(Exits(3, as("reader", absl::StrCat("withdraw ", entry)), "role admin"));
  EXPECT_TRUE(Exits(0, as("boss", absl::StrCat("withdraw --reason copied ", entry))));
  EXPECT_TRUE(Exits(0, as("ann", "leaderboard --history ann --model 'big model'")));
  EXPECT_THAT(out_,
              testing::AllOf(HasSubstr("awaiting confirmation"), HasSubstr("withdrawn: copied")));
  EXPECT_TRUE(Exits(0, as("ann", "leaderboard --progress 1")));
  EXPECT_TRUE(Exits(2, as("boss", "withdraw 99"), "on no board"));
  EXPECT_TRUE(Exits(2, as("boss", "leaderboard --since 01/02/2026"), "is not a time"));
  EXPECT_TRUE(Exits(2, as("boss", "leaderboard --page x"), "page token"));
  EXPECT_TRUE(Exits(2, as("boss", "leaderboard nonesuch"), "nonesuch"));
  EXPECT_TRUE(Exits(2, "echo x | " + as("boss", "grade rmsnorm - --run \"$(printf 'a\\nb')\""),
                    "one line"));
  EXPECT_TRUE(Exits(3, "echo x | " + as("boss", "grade rmsnorm - --gpu H100"), "has no \"H100\""));
}

// A source is its time, and takes 1 µs more when it is graded as a confirmation must be.
class TimingDouble : public Executor {
 public:
  absl::Status Prepare() override { return absl::OkStatus(); }
  absl::StatusOr<v1::Environment> Describe() override { return InventedGpu(); }
  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& /*listener*/) override {
    const ipc::GradeSpec& request = call.spec();
    const bool second = request.thorough() && request.route() == "strict";
    if (second && request.answer().files(0).contents() == "5")
      return absl::InternalError("no luck");
    ipc::CallResult result;
    *result.mutable_grade() =
        TimedGrade(task, std::stod(request.answer().files(0).contents()) + (second ? 1 : 0),
                   request.answer().files(0).contents());
    return result;
  }
  void Interrupt() override {}
};

TEST_F(QueueTest, ServerConfirmsALeaderAndOneThatFailsHoldsUpNoOther) {
  options_.confirm_entries = false;
  Must(Served(database_, std::make_unique<TimingDouble>(), options_)
           .As("ann")
           .GradeBatch({Fresh("5"), Fresh("10"), Fresh("20")}));
  EXPECT_EQ(Number("SELECT count(*) FROM entries WHERE state = 3"), 3);

  options_.confirm_entries = true;
  const Served served(database_, std::make_unique<TimingDouble>(), options_);
  Eventually([&] { return Number("SELECT count(*) FROM entries WHERE state = 2") == 1; });
  EXPECT_EQ(Number("SELECT group_concat(state, '') FROM (SELECT state FROM entries ORDER BY id)"),
            321);
  const v1::Grade second =
      Must(served.As("ann").Get(Number("SELECT confirmation FROM entries WHERE time_ns = 11000")));
  EXPECT_EQ(second.confirms(), 2);
  EXPECT_EQ(Number("SELECT count(*) FROM submissions"), 5);
}

}  // namespace

}  // namespace kernelgate
