// Each of a contest's rules, on each way into the server.

#include <future>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tests/server/contest/contest_fixture.h"
#include "tests/support/scripted_modules.h"

namespace kernelgate {
namespace {

using testing::HasSubstr;
using testing::Not;

class ContestTest : public ContestFixture {
 protected:
  using Grader = QueueClient::Stub;

  // What becomes of a new source on each call that takes one, and of a replay of the grade.
  std::map<std::string, absl::Status> TryEveryCall(const std::string& owner,
                                                   const std::string& task, int64_t grade) {
    const QueueClient client = As(owner);
    const auto next = [&] { return Answer(task, absl::StrCat("source ", ++sources_)); };
    v1::GradeSourceRequest compared = next();
    compared.mutable_base()->set_source("base");
    v1::CompileSourceRequest compile;
    compile.set_task(task);
    compile.set_source("source");
    v1::LaunchRequest launch;
    launch.set_task(task);
    launch.set_source("source");
    v1::ReplayTrialRequest replay;
    replay.set_grade_id(grade);
    return {{"grade", client.Grade(next()).status()},
            {"compare", client.Grade(compared).status()},
            {"submit", client.Submit({next()}).status()},
            {"batch", client.GradeBatch({next()}).status()},
            {"compile", client.Call(&Grader::CompileSource, compile).status()},
            {"run", client.Call(&Grader::RunSource, launch).status()},
            {"profile", client.Call(&Grader::ProfileSource, launch).status()},
            {"replay", client.Call(&Grader::ReplayTrial, replay).status()}};
  }

  static void ExpectAll(const std::map<std::string, absl::Status>& outcomes, Code code,
                        const std::string& words = "") {
    for (const auto& [call, status] : outcomes) {
      EXPECT_EQ(status.code(), code) << call << ": " << status;
      EXPECT_THAT(std::string(status.message()), HasSubstr(words)) << call;
    }
  }

  int64_t Graded(const std::string& owner, const std::string& task, const std::string& source) {
    return Must(As(owner).Grade(Answer(task, source))).id();
  }

  int sources_ = 0;
};

TEST_F(ContestTest, WithoutOneNothingIsLimitedAndAdminsAreRanked) {
  options_.contest.clear();
  ASSERT_OK(TryToHost(""));
  ExpectAll(TryEveryCall("ann", "rmsnorm", Graded("ann", "rmsnorm", "first")), Code::kOk);
  v1::GradeSourceRequest request = Answer("rmsnorm", "takes 10");
  request.set_model("a model");
  request.set_priority(v1::PRIORITY_HIGH);
  EXPECT_EQ(Must(As("root").Grade(request)).model(), "a model");
  EXPECT_EQ(Count("SELECT count(*) FROM entries"), 1);
  EXPECT_EQ(Count("SELECT count(*) FROM charges"), 0);
  EXPECT_EQ(Must(Ask("ann", &Boards::GetContest)).phase(), v1::Contest::PHASE_UNSPECIFIED);
}

TEST_F(ContestTest, OnlyListedTasksAreOfferedAndRanked) {
  ASSERT_OK(TryToHost(""));
  const int64_t earlier = Graded("ann", "histogram", "takes 10");
  AwaitResults();
  ASSERT_OK(TryToHost("tasks: 'rmsnorm'"));
  ExpectAll(TryEveryCall("ann", "histogram", earlier), Code::kNotFound, "it has rmsnorm");
  EXPECT_TRUE(Refused(As("root").Grade(Answer("histogram", "x")), Code::kNotFound));
  EXPECT_TRUE(Refused(As("ann").Grade(ModuleRequest()), Code::kInvalidArgument, "has no task"));
  EXPECT_EQ(Must(As("ann").Call(&Grader::ListTasks, {})).tasks_size(), 1);
  EXPECT_TRUE(Exits(2, "$K prompt histogram --token-file ann" + remote_, "has no task"));
  EXPECT_EQ(Fetch("/tasks/histogram", "ann").status, 404);
  const v1::Standings standings = Must(Ask("ann", &Boards::GetStandings));
  EXPECT_EQ(standings.task_count(), 1);
  EXPECT_EQ(standings.rows_size(), 0);
}

TEST_F(ContestTest, TimesHoldOnEveryCallToTheMicrosecond) {
  ASSERT_OK(TryToHost(kTimes + std::string("rules: 'secret words'")));
  v1::GradeSourceRequest repeated = Answer("rmsnorm", "first");
  repeated.set_request_id("mine");
  const int64_t id = Must(As("ann").Grade(repeated)).id();

  SetTime(kOpens - absl::Microseconds(1));
  ExpectAll(TryEveryCall("ann", "rmsnorm", id), Code::kPermissionDenied,
            "opens at 2026-03-01 00:00 UTC");
  EXPECT_TRUE(Refused(As("ann").Call(&Grader::ListTasks, {}), Code::kPermissionDenied));
  EXPECT_TRUE(Exits(3, "$K prompt rmsnorm --token-file ann" + remote_, "opens at"));
  EXPECT_EQ(Must(Ask("ann", &Boards::GetContest)).rules(), "");
  const int64_t practice = Graded("root", "rmsnorm", "takes 1");
  EXPECT_TRUE(Refused(As("ann").Get(practice), Code::kPermissionDenied));
  EXPECT_TRUE(Exits(0, "$K export --token-file bob" + remote_));
  EXPECT_THAT(out_, Not(HasSubstr("rmsnorm")));

  SetTime(kCloses - absl::Microseconds(1));
  ExpectAll(TryEveryCall("ann", "rmsnorm", id), Code::kOk);
  SetTime(kCloses);
  ExpectAll(TryEveryCall("ann", "rmsnorm", id), Code::kPermissionDenied,
            "closed at 2026-03-08 17:00 UTC");
  // A client that lost its reply still gets it.
  EXPECT_EQ(Must(As("ann").Grade(repeated)).id(), id);
}

TEST_F(ContestTest, EveryCallThatNeedsACardUsesTheQuota) {
  ASSERT_OK(TryToHost("quota: '8'"));
  const int64_t id = Graded("ann", "rmsnorm", "first");
  ExpectAll(TryEveryCall("ann", "rmsnorm", id), Code::kOk);
  ASSERT_OK(TryToHost("quota: '8'"));
  std::map<std::string, absl::Status> outcomes = TryEveryCall("ann", "rmsnorm", id);
  EXPECT_OK(outcomes.extract("compile").mapped());
  ExpectAll(outcomes, Code::kPermissionDenied, "0 left of 8 in all");
  EXPECT_EQ(Graded("ann", "rmsnorm", "first"), id);
  EXPECT_EQ(QuotaLeft("bob"), 8);
}

TEST_F(ContestTest, RequestsAtOnceDoNotPassTheQuota) {
  ASSERT_OK(TryToHost("quota: '5'"));
  v1::LaunchRequest launch;
  launch.set_task("rmsnorm");
  launch.set_source("slow");
  std::vector<std::future<absl::Status>> calls(24);
  for (size_t i = 0; i < calls.size(); ++i) {
    calls[i] = std::async(std::launch::async, [&, i] {
      if (i % 3 == 0) return As("ann").Call(&Grader::RunSource, launch).status();
      return As("ann").Submit({Answer("rmsnorm", absl::StrCat("source ", i))}).status();
    });
  }
  std::map<Code, int> counts;
  std::set<std::string> messages;
  for (std::future<absl::Status>& call : calls) {
    const absl::Status status = call.get();
    ++counts[status.code()];
    messages.emplace(status.message());
  }
  EXPECT_EQ(counts, (std::map<Code, int>{{Code::kOk, 5}, {Code::kPermissionDenied, 19}}))
      << testing::PrintToString(messages);
}

TEST_F(ContestTest, RefusalsAndFailuresOfTheGraderAreFree) {
  ASSERT_OK(TryToHost("quota: '2'"));
  const QueueClient ann = As("ann");
  EXPECT_TRUE(Refused(ann.Grade(Answer("no_such_task", "x")), Code::kNotFound));
  EXPECT_TRUE(
      Refused(ann.Submit({Answer("rmsnorm", "a"), Answer("rmsnorm", "b"), Answer("rmsnorm", "c")}),
              Code::kPermissionDenied, "nothing was accepted"));
  EXPECT_EQ(Count("SELECT count(*) FROM submissions"), 0);
  EXPECT_TRUE(Refused(ann.Grade(Answer("rmsnorm", "fail")), Code::kFailedPrecondition));
  EXPECT_EQ(Must(ann.Grade(Answer("rmsnorm", "unsupported"))).verdict(), v1::VERDICT_UNSUPPORTED);
  v1::LaunchRequest launch;
  launch.set_task("rmsnorm");
  launch.set_source("fail");
  EXPECT_TRUE(Refused(ann.Call(&Grader::RunSource, launch), Code::kFailedPrecondition));
  EXPECT_EQ(QuotaLeft("ann"), 2);
  // Nor does an entry's second grade count.
  Graded("ann", "rmsnorm", "takes 10");
  AwaitResults();
  EXPECT_EQ(QuotaLeft("ann"), 1);
}

TEST_F(ContestTest, CancellingRefundsOnlyWhatHasNotBegun) {
  script_.slots = 1;
  ASSERT_OK(TryToHost("quota: '5'"));
  const int64_t begun = Must(As("ann").Submit({Answer("rmsnorm", "hold")}))[0];
  Eventually([&] { return script_.started == 1; });
  const int64_t waiting = Must(As("ann").Submit({Answer("rmsnorm", "waits")}))[0];
  EXPECT_EQ(QuotaLeft("ann"), 3);
  EXPECT_EQ(As("ann").Cancel({waiting, begun}).size(), 2);
  EXPECT_EQ(QuotaLeft("ann"), 4);
}

TEST_F(ContestTest, CallOfAServerThatDiedIsRefunded) {
  v1::Quota quota;
  quota.set_limit(5);
  const db::Allowance allowance = {.token = 2, .quota = quota};
  {
    const auto store = Must(db::Store::Open(options_.database));
    Must(Must(db::Backlog::Open(*store))->ChargeCall(allowance, kOpens));
  }
  ASSERT_EQ(Count("SELECT count(*) FROM charges"), 1);
  ASSERT_OK(TryToHost("quota: '5'"));
  EXPECT_EQ(QuotaLeft("ann"), 5);
}

TEST_F(ContestTest, TokensOwnLimitsHoldWithOrWithoutOneAndRenew) {
  ASSERT_TRUE(Exits(0, "$K token create cat --db a.db --quota 1/hour --priorities low"));
  secrets_["cat"] = out_.substr(0, out_.find('\n'));
  for (const bool has_contest : {true, false}) {
    if (!has_contest) options_.contest.clear();
    ASSERT_OK(TryToHost("quota: '100' priorities: 'high'"));
    const absl::Time start = kOpens + absl::Hours(has_contest ? 0 : 24);
    v1::GradeSourceRequest request = Answer("rmsnorm", "source");
    request.set_fresh(true);
    SetTime(start);
    EXPECT_OK(As("cat").Grade(request).status());
    SetTime(start + absl::Minutes(59));
    EXPECT_TRUE(Refused(As("cat").Grade(request), Code::kPermissionDenied, "01:00:01 UTC"));
    SetTime(start + absl::Seconds(3601));
    EXPECT_OK(As("cat").Grade(request).status());
    request.set_priority(v1::PRIORITY_HIGH);
    EXPECT_TRUE(Refused(As("cat").Grade(request), Code::kPermissionDenied, "only low"));
  }
}

TEST_F(ContestTest, RequestWithoutAPriorityGetsOneThatIsAllowed) {
  ASSERT_OK(TryToHost("priorities: 'low'"));
  v1::GradeSourceRequest request = Answer("rmsnorm", "hold");
  Must(As("ann").Submit({request}));
  // An equal request would otherwise raise the first one's priority.
  request.set_priority(v1::PRIORITY_NORMAL);
  EXPECT_TRUE(Refused(As("ann").GradeBatch({request}), Code::kPermissionDenied, "only low"));
  EXPECT_EQ(Count("SELECT priority FROM pending"), v1::PRIORITY_LOW);
  EXPECT_OK(As("root").Submit({request}).status());
}

TEST_F(ContestTest, KernelGymKeepsToTheRules) {
  WriteModuleFile(PathOf("modules/level1/relu.py"), "class Model: pass\n");
  options_.task_folders = {PathOf("modules")};
  options_.kernelgym = "127.0.0.1:0";
  ASSERT_OK(TryToHost(kTimes + std::string("tasks: 'level1/' quota: '1' priorities: 'low'")));
  httplib::Client client("http://" + server_->kernelgym_address());
  client.set_bearer_token_auth(secrets_["ann"]);
  client.set_read_timeout(120);
  const auto evaluate = [&](const std::string& body, const std::string& more = "") {
    const std::string json = absl::StrCat(
        R"({"task_id": "id", "reference_code": "class Model: )", body, R"(\n", "kernel_code": )",
        R"("import torch\nclass ModelNew: pass  # )", ++sources_, "\"", more, "}");
    const httplib::Result result = client.Post("/evaluate", json, "application/json");
    return result ? absl::StrCat(result->status, " ", result->body) : "";
  };
  EXPECT_THAT(evaluate("other = 1"), HasSubstr("the contest has no task"));
  EXPECT_THAT(evaluate("pass", R"(, "priority": "high")"),
              testing::ContainsRegex("^403.*only low"));
  EXPECT_THAT(evaluate("pass"), testing::StartsWith("200"));
  EXPECT_EQ(Count("SELECT count(*) FROM submissions WHERE task = 'level1/relu'"), 1);
  EXPECT_THAT(evaluate("pass"), testing::ContainsRegex("^403.*quota is used up"));
  SetTime(kCloses);
  EXPECT_THAT(evaluate("pass"), testing::ContainsRegex("^403.*closed at"));
  SetTime(kOpens - absl::Seconds(1));
  EXPECT_THAT(evaluate("pass"), testing::ContainsRegex("^403.*opens at"));
}

TEST_F(ContestTest, LaterOneStartsWithAnEmptyBoardAndAFullQuota) {
  ASSERT_OK(TryToHost(kTimes + std::string("quota: '1'")));
  Graded("ann", "rmsnorm", "takes 10");
  AwaitResults();
  SetTime(kCloses + absl::Hours(48));
  ASSERT_OK(TryToHost("opens: '2026-03-09' quota: '1'"));
  EXPECT_EQ(QuotaLeft("ann"), 1);
  const int64_t id = Graded("bob", "rmsnorm", "takes 50");
  AwaitResults();
  v1::GetBoardRequest request;
  request.set_task("rmsnorm");
  const v1::Board board = Must(Ask("bob", &Boards::GetBoard, request));
  ASSERT_EQ(board.entries_size(), 1);
  EXPECT_EQ(board.entries(0).grade_id(), id);
  EXPECT_EQ(board.entries(0).state(), v1::Entry::STATE_CONFIRMED);
}

TEST_F(ContestTest, MistakesAreNamed) {
  const std::map<std::string, std::string> mistakes = {
      {"task: 'rmsnorm'", "no field named \"task\""},
      {"tasks: 'rmsnrom'", "rmsnrom"},
      {"tasks: 'level9/'", "starts with level9/"},
      {"opens: 'tomorrow'", "opens: \"tomorrow\" is not a time"},
      {"closes: '2026-03-01T12:00:00'", "closes: "},
      {"opens: '2026-03-02' closes: '2026-03-01'", "must close after it opens"},
      {"quota: '0'", "is not a quota"},
      {"quota: '5/month'", "is not a quota"},
      {"priorities: 'urgent'", "no priority \"urgent\""},
      {"address: 'grader'", "address: "},
      {"rules: '\\377'", "UTF-8"},
      {std::string((1 << 20) + 1, ' '), "limit of 1 MiB"}};
  for (const auto& [text, words] : mistakes) {
    const absl::Status status = TryToHost(text);
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << words;
    EXPECT_THAT(status.ToString(),
                testing::AllOf(HasSubstr("contest.textproto"), HasSubstr(words)));
  }
  EXPECT_TRUE(Exits(2, "$K token create x --db a.db --quota many", "is not a quota"));
  EXPECT_TRUE(Exits(2, "$K token create x --db a.db --roles admin --quota 1", "an admin's"));
  EXPECT_OK(TryToHost("\xef\xbb\xbftitle: 'Caf\xc3\xa9'\r\ntasks: 'rmsnorm'\r\n"));
  options_.database = PathOf("without_tokens.db");
  EXPECT_THAT(TryToHost("quota: '5'").ToString(), HasSubstr("needs tokens"));
}

TEST_F(ContestTest, OnlyItsOwnerAndAdminsGetASource) {
  options_.allow_anonymous_read = true;
  ASSERT_OK(TryToHost(""));
  const int64_t id = Graded("ann", "rmsnorm", "\xef\xbb\xbfprivate <words>\r\nmore");
  const std::string shown = ">\nprivate &lt;words&gt;\nmore</pre>";
  for (const std::string reader : {"ann", "root", "bob", ""}) {
    const bool may = reader == "ann" || reader == "root";
    const httplib::Response source = Fetch(absl::StrCat("/sources/", id), reader);
    const httplib::Response grade = Fetch(absl::StrCat("/grades/", id), reader);
    EXPECT_EQ(source.status, may ? 200 : 403) << reader;
    EXPECT_EQ(grade.status, 200) << reader;
    EXPECT_EQ(absl::StrContains(source.body, shown), may) << reader;
    EXPECT_EQ(absl::StrContains(grade.body, shown), may) << reader;
  }
  EXPECT_EQ(Must(Ask("bob", &Boards::ListSubmissions)).submissions_size(), 0);
  EXPECT_EQ(Fetch("/submissions").status, 401);
}

TEST_F(ContestTest, SourcesPageHasEachFileOfAnAnswer) {
  ASSERT_OK(TryToHost(""));
  v1::GradeSourceRequest request = Answer("rmsnorm", "main");
  request.set_file_name("src/main.cu");
  v1::SourceTree& tree = *request.mutable_tree();
  v1::SourceTree::File& header = *tree.add_files();
  header.set_path("include/tile.h");
  header.set_contents("the <header>");
  tree.add_include_folders("include");
  tree.add_definitions("TILE=1<<4");
  const int64_t id = Must(As("ann").Grade(request)).id();
  EXPECT_THAT(Fetch(absl::StrCat("/sources/", id), "ann").body,
              testing::AllOf(HasSubstr("src/main.cu"), HasSubstr("include/tile.h"),
                             HasSubstr("the &lt;header&gt;"), HasSubstr("<code>include</code>"),
                             HasSubstr("TILE=1&lt;&lt;4")));
}

TEST_F(ContestTest, SigningInLeadsOnlyToThisSite) {
  options_.allow_anonymous_read = true;
  ASSERT_OK(TryToHost(""));
  EXPECT_THAT(Fetch("/nowhere?a=b").body, HasSubstr("\"/sign-in?next=%2Fnowhere%3Fa%3Db\""));
  EXPECT_THAT(Fetch("/runs", "ann").body, Not(HasSubstr("/sign-in")));
  EXPECT_EQ(Fetch("/sign-in?next=%2Fruns").status, 401);
  const auto destination = [&](const std::string& next) {
    const httplib::Response response = Fetch("/sign-in?next=" + next, "ann");
    EXPECT_EQ(response.status, 303) << next;
    return response.get_header_value("Location");
  };
  EXPECT_EQ(destination("%2Fruns%3Fpage%3D2"), "/runs?page=2");
  for (const char* next : {"", "//a.invalid", "https://a.invalid", "/%5Ca.invalid",
                           "/%09/a.invalid", "%20//a.invalid", "/%0D%0AX:%20y", "javascript:x"}) {
    EXPECT_EQ(destination(next), "/") << next;
  }
}

}  // namespace
}  // namespace kernelgate
