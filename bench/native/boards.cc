// The leaderboard's queries on a large database.

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "bench/native/benchmarks.h"
#include "db/leaderboard/entries.h"
#include "db/queue/backlog.h"
#include "db/timestamps.h"
#include "kernelgate/v1/leaderboard.grpc.pb.h"
#include "server/server.h"
#include "tests/support/invented.h"

namespace kernelgate {
namespace {

constexpr int64_t kSubmissions = 1'000'000;
constexpr int64_t kPerBatch = 20'000;
constexpr size_t kWriters = 256;
constexpr int64_t kEntrants = 100;
// Ten runs go on at a time, each for 2,000 submissions, which makes 500.
constexpr int64_t kRunsAtOnce = 10;
constexpr int64_t kPerRun = 2'000;
constexpr int kQueries = 30;

absl::Time SentAt(int64_t number) { return absl::FromUnixSeconds(1'767'225'600 + number); }

// Queues them together, and finishes them from many threads, whose writes share their commits.
absl::Status StoreGrades(db::Backlog& backlog, std::vector<v1::Grade> grades, absl::Time now) {
  std::vector<db::Request> requests;
  requests.reserve(grades.size());
  for (const v1::Grade& grade : grades) requests.push_back(RequestBehind(grade));
  KG_ASSIGN_OR_RETURN(const std::vector<db::Receipt> receipts,
                      backlog.Add(requests, {.device = "", .limit = kSubmissions, .now = now}));
  std::atomic<size_t> next = 0;
  const auto finish = [&]() -> absl::Status {
    for (size_t i = next++; i < grades.size(); i = next++) {
      grades[i].set_id(receipts[i].id);
      KG_RETURN_IF_ERROR(backlog.FinishWith(db::GradeRows(std::move(grades[i])), ""));
    }
    return absl::OkStatus();
  };
  std::vector<std::future<absl::Status>> writers(std::min(kWriters, grades.size()));
  for (auto& writer : writers) writer = std::async(std::launch::async, finish);
  absl::Status status;
  for (auto& writer : writers) status.Update(writer.get());
  return status;
}

// Gives each entry that waits for a confirmation a second grade with the same time.
absl::Status ConfirmAll(db::Backlog& backlog, absl::Time now) {
  while (true) {
    std::vector<int64_t> due;
    KG_RETURN_IF_ERROR(backlog.store().ReadAside([&](db::Connection& connection) -> absl::Status {
      KG_ASSIGN_OR_RETURN(due, db::SelectDueEntries(
                                   connection, [](auto&&...) { return true; }, now));
      return absl::OkStatus();
    }));
    if (due.empty()) return absl::OkStatus();
    std::vector<v1::Grade> grades;
    for (const int64_t id : due) {
      KG_ASSIGN_OR_RETURN(grades.emplace_back(), backlog.store().GetGradeWithoutTrials(id));
      grades.back().set_confirms(id);
      grades.back().clear_run();
    }
    KG_RETURN_IF_ERROR(StoreGrades(backlog, std::move(grades), now));
  }
}

// Every one is an entry, and a third are of one task.
absl::Status Fill(const Catalog& catalog, const std::filesystem::path& database) {
  KG_ASSIGN_OR_RETURN(const auto store, db::Store::Open(database));
  KG_ASSIGN_OR_RETURN(const auto backlog, db::Backlog::Open(*store));
  int64_t number = 0;
  KG_RETURN_IF_ERROR(store->Write([&](db::Connection& connection) -> absl::Status {
    KG_ASSIGN_OR_RETURN(number, connection.QueryInteger("SELECT count(*) FROM entries"));
    return connection.RunScript("PRAGMA cache_size = -1000000");
  }));
  std::vector<const Task*> tasks;
  for (const auto& [name, task] : catalog.tasks()) tasks.push_back(&task);
  KG_ASSIGN_OR_RETURN(const Task* const busiest, catalog.Find("rmsnorm"));
  std::mt19937_64 random(number);
  while (number < kSubmissions) {
    std::vector<v1::Grade> grades(kPerBatch);
    for (v1::Grade& grade : grades) {
      const Task& task = random() % 3 == 0 ? *busiest : *tasks[random() % tasks.size()];
      const int64_t run = number / (kRunsAtOnce * kPerRun) * kRunsAtOnce + number % kRunsAtOnce;
      grade =
          TimedGrade(task, 5 + std::lognormal_distribution(3.0, 0.7)(random), absl::StrCat(number));
      grade.set_owner(absl::StrCat("owner-", run % 5));
      grade.set_model(absl::StrCat("model-", run % kEntrants));
      grade.set_run(absl::StrCat("run-", run));
      *grade.mutable_create_time() = db::TimestampAt(absl::ToUnixMicros(SentAt(number++)));
    }
    KG_RETURN_IF_ERROR(StoreGrades(*backlog, std::move(grades), SentAt(number)));
    KG_RETURN_IF_ERROR(ConfirmAll(*backlog, SentAt(number)));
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
