// The leaderboard's queries on a large database.

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "bench/native/benchmarks.h"
#include "db/entries.h"
#include "db/migrations.h"
#include "db/records.h"
#include "db/timestamps.h"
#include "kernelgate/v1/leaderboard.grpc.pb.h"
#include "server/server.h"
#include "tests/support/invented.h"

namespace kernelgate {
namespace {

constexpr int64_t kSubmissions = 1'000'000;
constexpr int64_t kPerCommit = 20'000;
constexpr int64_t kEntrants = 100;
// Ten runs go on at a time, each for 2,000 submissions, which makes 500.
constexpr int64_t kRunsAtOnce = 10;
constexpr int64_t kPerRun = 2'000;
constexpr int kQueries = 30;

absl::Time SentAt(int64_t number) { return absl::FromUnixSeconds(1'767'225'600 + number); }

absl::Status StoreGrade(db::Connection& connection, v1::Grade grade, absl::Time now) {
  KG_ASSIGN_OR_RETURN(
      const int64_t id,
      db::InsertSubmission(connection, {grade.task(), "a.cu", grade.code_sha256(), grade.owner()},
                           now));
  grade.set_id(id);
  *grade.mutable_create_time() = db::TimestampAt(absl::ToUnixMicros(now));
  return db::InsertGrade(connection, grade);
}

// As a server would.
absl::Status ConfirmAll(db::Connection& connection, absl::Time now) {
  while (true) {
    KG_ASSIGN_OR_RETURN(const std::vector<int64_t> due,
                        db::SelectDueEntries(
                            connection, [](auto&&...) { return true; }, now));
    if (due.empty()) return absl::OkStatus();
    for (const int64_t id : due) {
      KG_ASSIGN_OR_RETURN(v1::Grade grade, db::SelectGradeWithoutTrials(connection, id));
      grade.set_confirms(id);
      grade.clear_run();
      KG_RETURN_IF_ERROR(StoreGrade(connection, grade, now));
    }
  }
}

// Every one is an entry, and a third are of one task.
absl::Status Fill(const Catalog& catalog, const std::filesystem::path& database) {
  KG_ASSIGN_OR_RETURN(db::Connection connection, db::OpenMigrated(database));
  KG_RETURN_IF_ERROR(connection.RunScript("PRAGMA cache_size = -1000000"));
  std::vector<const Task*> tasks;
  for (const auto& [name, task] : catalog.tasks()) tasks.push_back(&task);
  KG_ASSIGN_OR_RETURN(int64_t number, connection.QueryInteger("SELECT count(*) FROM entries"));
  std::mt19937_64 random(number);
  while (number < kSubmissions) {
    KG_RETURN_IF_ERROR(connection.Transact([&]() -> absl::Status {
      for (const int64_t end = number + kPerCommit; number < end; ++number) {
        const Task& task =
            random() % 3 == 0 ? catalog.tasks().at("rmsnorm") : *tasks[random() % tasks.size()];
        const int64_t run = number / (kRunsAtOnce * kPerRun) * kRunsAtOnce + number % kRunsAtOnce;
        v1::Grade grade = TimedGrade(task, 5 + std::lognormal_distribution(3.0, 0.7)(random),
                                     absl::StrCat(number));
        grade.set_owner(absl::StrCat("owner-", run % 5));
        grade.set_model(absl::StrCat("model-", run % kEntrants));
        grade.set_run(absl::StrCat("run-", run));
        KG_RETURN_IF_ERROR(StoreGrade(connection, grade, SentAt(number)));
      }
      return ConfirmAll(connection, SentAt(number));
    }));
  }
  return absl::OkStatus();
}

using BoardStub = v1::LeaderboardService::Stub;

template <typename Request, typename Reply>
absl::Status TimeQuery(BoardStub& stub, const std::string& name,
                       grpc::Status (BoardStub::*method)(grpc::ClientContext*, const Request&,
                                                         Reply*),
                       const Request& request) {
  std::vector<double> times(kQueries);
  Reply reply;
  for (double& time : times) {
    grpc::ClientContext context;
    const absl::Time start = absl::Now();
    const grpc::Status status = (stub.*method)(&context, request, &reply);
    time = absl::ToDoubleMilliseconds(absl::Now() - start);
    if (!status.ok()) return absl::InternalError(status.error_message());
  }
  std::sort(times.begin(), times.end());
  absl::PrintF("%-34s %6.1f %6.1f %8d\n", name, times[kQueries / 2], times.back(),
               reply.ByteSizeLong());
  return absl::OkStatus();
}

}  // namespace

absl::Status BenchmarkBoards(const Catalog& catalog, const std::filesystem::path& database) {
  KG_RETURN_IF_ERROR(Fill(catalog, database));
  KG_ASSIGN_OR_RETURN(const auto server,
                      Server::Start({"127.0.0.1:0", database, DeviceChoice::kEmulator}));
  BoardStub stub(grpc::CreateChannel(server->address(), grpc::InsecureChannelCredentials()));
  std::map<std::string, v1::EntryFilter> filters = {{"", {}}};
  filters[", by run"].set_run("run-107");
  filters[", by model"].set_model("model-7");
  *filters[", by time"].mutable_since() = db::TimestampAt(absl::ToUnixMicros(SentAt(110'000)));
  *filters[", by time"].mutable_until() = db::TimestampAt(absl::ToUnixMicros(SentAt(890'000)));

  absl::PrintF("%d invented entries. Milliseconds over gRPC, of %d calls:\n%-34s %6s %6s %8s\n",
               kSubmissions, kQueries, "", "median", "most", "bytes");
  for (const auto& [name, filter] : filters) {
    v1::GetBoardRequest board;
    board.set_task("rmsnorm");
    *board.mutable_filter() = filter;
    KG_RETURN_IF_ERROR(TimeQuery(stub, "board" + name, &BoardStub::GetBoard, board));
    v1::GetStandingsRequest standings;
    *standings.mutable_filter() = filter;
    KG_RETURN_IF_ERROR(TimeQuery(stub, "standings" + name, &BoardStub::GetStandings, standings));
    v1::GetHistoryRequest history;
    history.mutable_entrant()->set_owner("owner-2");
    history.mutable_entrant()->set_model("model-7");
    *history.mutable_filter() = filter;
    KG_RETURN_IF_ERROR(TimeQuery(stub, "history" + name, &BoardStub::GetHistory, history));
    history.set_task("rmsnorm");
    KG_RETURN_IF_ERROR(
        TimeQuery(stub, "history of a task" + name, &BoardStub::GetHistory, history));
  }
  v1::GetRunRequest run;
  run.set_id(100);
  KG_RETURN_IF_ERROR(TimeQuery(stub, "a run", &BoardStub::GetRun, run));
  return TimeQuery(stub, "the runs", &BoardStub::ListRuns, v1::ListRunsRequest());
}

}  // namespace kernelgate
