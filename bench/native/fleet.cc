// What a server, its broker and its database can carry.

#include <grpcpp/grpcpp.h>

#include <atomic>
#include <future>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/installation.h"
#include "base/status_macros.h"
#include "bench/native/benchmarks.h"
#include "kernelgate/v1/service.grpc.pb.h"
#include "server/executors/fleet/worker.h"
#include "tests/support/invented.h"
#include "tests/support/process.h"

namespace kernelgate {
namespace {

constexpr int kWorkers = 4;
constexpr int kSlots = 18;
constexpr int kBatch = 1000;
// As many as a grade of `rmsnorm` has on a GPU, and a source of a model's size.
constexpr int kTrials = 92;
constexpr size_t kSourceBytes = 4000;

class InstantExecutor final : public Executor {
 public:
  absl::Status Prepare() override { return absl::OkStatus(); }
  absl::StatusOr<v1::Environment> Describe() override { return InventedGpu(); }
  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& /*listener*/) override {
    const std::string code = Sha256(call.spec().answer().files(0).contents());
    ipc::CallResult result;
    *result.mutable_grade() =
        TimedGrade(task, 5 + std::stoi(code.substr(0, 4), nullptr, 16) / 100.0, code, kTrials);
    return result;
  }
  void Interrupt() override {}
};

absl::Status SendBatch(v1::GraderService::Stub& stub) {
  static std::atomic<int64_t> sent = 0;
  v1::SubmitSourcesRequest batch;
  for (int i = 0; i < kBatch; ++i) {
    v1::GradeSourceRequest& request = *batch.add_sources();
    request.set_task("rmsnorm");
    request.set_run("benchmark");
    request.set_source(absl::StrCat(++sent, std::string(kSourceBytes, ' ')));
  }
  grpc::ClientContext context;
  const auto reader = stub.GradeBatch(&context, batch);
  int graded = 0;
  for (v1::BatchResult result; reader->Read(&result);)
    graded += result.grade().trials_size() == kTrials ? 1 : 0;
  const grpc::Status status = reader->Finish();
  if (graded == kBatch) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("only ", graded, " of a batch were graded: ", status.error_message()));
}

// A field of /proc/PID/stat, counted as in proc(5).
double StatField(pid_t pid, int field) {
  const std::vector<std::string> fields =
      absl::StrSplit(ReadFile(absl::StrCat("/proc/", pid, "/stat")).value_or(""), ' ');
  double value = 0;
  return std::ssize(fields) >= field && absl::SimpleAtod(fields[field - 1], &value) ? value : 0;
}

double CpuSeconds(pid_t pid) {
  return (StatField(pid, 14) + StatField(pid, 15)) / sysconf(_SC_CLK_TCK);
}

}  // namespace

absl::Status BenchmarkFleet(const Catalog& catalog, const std::filesystem::path& folder) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  const Nats nats(folder);
  Process server(
      absl::StrCat("'", installation.root().string(),
                   "/bin/kernelgate' serve --listen 127.0.0.1:0 --max-queue 20000 --db '",
                   folder.string(), "/fleet.db' --nats ", nats.url()),
      folder / "server.log");
  v1::GraderService::Stub stub(
      grpc::CreateChannel(server.Await("listening on "), grpc::InsecureChannelCredentials()));
  InstantExecutor executor;
  std::vector<std::unique_ptr<fleet::Broker>> brokers(kWorkers);
  std::vector<std::unique_ptr<fleet::Worker>> workers(kWorkers);
  for (int i = 0; i < kWorkers; ++i) {
    KG_ASSIGN_OR_RETURN(brokers[i], fleet::Broker::Connect({nats.url()}));
    KG_ASSIGN_OR_RETURN(workers[i], fleet::Worker::Start(*brokers[i], catalog, executor,
                                                         {absl::StrCat("instant-", i), kSlots}));
  }

  absl::PrintF(
      "%d workers that reply at once, with invented grades of %d trials. %d cores in all.\n",
      kWorkers, kTrials, std::thread::hardware_concurrency());
  absl::PrintF("%8s %7s %7s %9s %20s %13s\n", "stored", "queue", "grades", "grades/s",
               "server's CPU, ms each", "server's MiB");
  int stored = 0;
  // How many batches are sent at once, and how often.
  for (const auto& [at_once, rounds] : {std::pair(1, 5), {1, 5}, {1, 40}, {1, 5}, {10, 1}}) {
    const absl::Time start = absl::Now();
    const double cpu = CpuSeconds(server.pid());
    for (int round = 0; round < rounds; ++round) {
      std::vector<std::future<absl::Status>> batches(at_once);
      for (auto& batch : batches) batch = std::async(std::launch::async, SendBatch, std::ref(stub));
      for (auto& batch : batches) KG_RETURN_IF_ERROR(batch.get());
    }
    const int grades = at_once * rounds * kBatch;
    absl::PrintF("%8d %7d %7d %9.0f %20.2f %13.0f\n", stored, at_once * kBatch, grades,
                 grades / absl::ToDoubleSeconds(absl::Now() - start),
                 1000 * (CpuSeconds(server.pid()) - cpu) / grades,
                 StatField(server.pid(), 24) * sysconf(_SC_PAGESIZE) / (1 << 20));
    std::fflush(stdout);
    stored += grades;
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
