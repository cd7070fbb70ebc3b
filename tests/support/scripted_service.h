// The service on a real database, with a double in place of the grader.

#ifndef KERNELGATE_TESTS_SUPPORT_SCRIPTED_SERVICE_H_
#define KERNELGATE_TESTS_SUPPORT_SCRIPTED_SERVICE_H_

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "server/rpc/service.h"
#include "server/server.h"
#include "tests/support/queue_support.h"

namespace kernelgate {

using Code = absl::StatusCode;

// How the double behaves, and what it has been through.
struct Script {
  int slots = 2;
  std::atomic<bool> released = false;
  std::atomic<bool> lost = false;
  std::atomic<int> started = 0;
  std::atomic<int> running = 0;
  std::atomic<int> neighbour_attempts = 0;
  std::atomic<int> poison_attempts = 0;
  absl::Mutex mutex;
  std::vector<std::string> sources;  // In the order in which they started.
};

// The source says what is to happen. The grade's message repeats the options.
class ScriptedExecutor : public Executor {
 public:
  ScriptedExecutor(Script& script, v1::DeviceKind kind) : script_(script), kind_(kind) {}

  absl::Status Prepare() override {
    return script_.lost ? absl::InternalError("no card") : absl::OkStatus();
  }

  absl::StatusOr<v1::Environment> Describe() override {
    v1::Environment environment;
    environment.set_device_kind(kind_);
    environment.set_architecture("sm_90a");
    return environment;
  }

  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& listener) override {
    ++script_.running;
    ++script_.started;
    const absl::Cleanup leave = [this] { --script_.running; };
    const ipc::GradeSpec& request = call.spec();
    const std::string& source = request.answer().files(0).contents();
    {
      const absl::MutexLock lock(&script_.mutex);
      script_.sources.push_back(source);
    }
    while (source.starts_with("hold") && !script_.released) {
      if (script_.lost) return absl::UnavailableError("the judge was killed");
      if (listener.show) listener.show({});
      if (listener.wanted && !listener.wanted()) return absl::CancelledError("cancelled");
      absl::SleepFor(absl::Milliseconds(5));
    }
    if (source == "slow") absl::SleepFor(absl::Milliseconds(20));
    if (source == "fail") return absl::FailedPreconditionError("private words");
    if (source == "greedy") return absl::ResourceExhaustedError("out of memory");
    if (source == "poison" || source == "neighbour") {
      absl::SleepFor(absl::Milliseconds(10));
      const bool poison = source == "poison";
      const int attempt = ++(poison ? script_.poison_attempts : script_.neighbour_attempts);
      EXPECT_TRUE(attempt <= Dispatcher::kAttemptsInCompany || script_.running == 1);
      if (poison || attempt < Dispatcher::kMaxAttempts)
        return absl::UnavailableError("the judge died");
    }
    ipc::CallResult result;
    v1::Grade& grade = *result.mutable_grade();
    grade.set_task(task.name);
    grade.set_task_version(task.version);
    grade.set_verdict(v1::VERDICT_PASSED);
    grade.set_message(absl::StrCat(request.baseline(), " ", request.route(), " ",
                                   request.thorough(), " ",
                                   absl::StrJoin(request.other_baselines(), "+")));
    *grade.mutable_environment() = *Describe();
    for (const int number : {1, source == "unstorable" ? 1 : 2}) {
      grade.add_trials()->set_number(number);
      grade.mutable_trials()->rbegin()->set_seed(77);
    }
    return result;
  }

  int slots() override { return script_.slots; }
  void Interrupt() override {}

 private:
  Script& script_;
  const v1::DeviceKind kind_;
};

inline absl::StatusOr<Caller> ByHeader(const grpc::ServerContext& context) {
  const auto header = context.client_metadata().find("who");
  if (header == context.client_metadata().end()) return Caller::Anyone();
  const std::string who(header->second.begin(), header->second.end());
  if (who == "stranger") return absl::UnauthenticatedError("no token");
  if (who.empty()) return Caller::Anyone();
  return Caller{who, who != "reader", who == "reader" || who == "peer", who == "admin"};
}

// A service on a socket of its own.
class Served {
 public:
  Served(const std::filesystem::path& database, std::unique_ptr<Executor> executor,
         const QueueOptions& options)
      : service_(
            Must(Catalog::Load("tasks/histogram", TestInstallation().references())),
            [database] {
              auto store = db::Store::Open(database);
              if (store.ok()) (*store)->SetPatience(absl::Seconds(1));
              return store;
            },
            std::move(executor), options) {
    PrepareGrpc();
    service_.UseAuthenticator(ByHeader);
    service_.WatchHealth([this](bool serving) { serving_ = serving; });
    Must(service_.OpenEverything());
    server_ = grpc::ServerBuilder()
                  .SetMaxReceiveMessageSize(16 << 20)
                  .RegisterService(&service_)
                  .AddListeningPort(address_, grpc::InsecureServerCredentials())
                  .BuildAndStart();
  }
  ~Served() {
    service_.Drain();
    server_->Shutdown(std::chrono::system_clock::now());
  }

  QueueClient As(const std::string& who) const { return QueueClient(address_, who); }
  Service& service() { return service_; }
  bool serving() const { return serving_; }

 private:
  const TempDir folder_ = Must(TempDir::Create());
  const std::string address_ = "unix:" + (folder_.path() / "socket").string();
  std::atomic<bool> serving_ = false;
  Service service_;
  std::unique_ptr<grpc::Server> server_;
};

class QueueTest : public testing::Test {
 protected:
  std::unique_ptr<Served> Serve(v1::DeviceKind kind = v1::DEVICE_KIND_CUDA) {
    return std::make_unique<Served>(database_, std::make_unique<ScriptedExecutor>(script_, kind),
                                    options_);
  }

  // Submits a source that is graded only when the script is released, and waits until it has begun.
  int64_t Hold(const QueueClient& client) {
    const int before = script_.started;
    const int64_t id = Must(client.Submit({Fresh("hold")}))[0];
    Eventually([&] { return script_.started > before; });
    return id;
  }

  static v1::GradeSourceRequest Fresh(const std::string& source) {
    v1::GradeSourceRequest request = HistogramRequest(source);
    request.set_fresh(true);
    return request;
  }

  int64_t Number(const char* sql) { return NumberIn(database_, sql); }

  const TempDir folder_ = Must(TempDir::Create());
  const std::filesystem::path database_ = folder_.path() / "grades.db";
  Script script_;
  QueueOptions options_ = {
      .listening = true, .drain_time = absl::ZeroDuration(), .interval = absl::Milliseconds(20)};
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_SCRIPTED_SERVICE_H_
