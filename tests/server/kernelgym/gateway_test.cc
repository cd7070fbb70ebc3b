// KernelGYM's protocol: over a scripted grader for what it makes of each outcome, and over a real
// server for who may come in. clients/python/tests/test_kernelgym.py has real grades.

#include "server/kernelgym/gateway.h"

#include <google/protobuf/util/json_util.h>
#include <httplib.h>

#include <csignal>
#include <future>

#include "absl/synchronization/notification.h"
#include "server/kernelgym/result_table.h"
#include "tests/support/certificates.h"
#include "tests/support/queue_support.h"
#include "tests/support/served.h"
#include "tests/support/sockets.h"

namespace kernelgate::kernelgym {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string EvaluationJson(const std::string& id, const std::string& code,
                           const std::string& more = "") {
  return absl::StrCat(R"({"task_id": ")", id, R"(", "reference_code": "class Model: pass",)",
                      R"("kernel_code": ")", code, R"(", "uuid": null, "timeout": 600)", more, "}");
}

// Keeps the last response's body, and that as a Result.
class GymClient {
 public:
  explicit GymClient(const std::string& url) : client_(url) { client_.set_read_timeout(120); }

  httplib::Client& http() { return client_; }
  int Get(const std::string& path) { return Keep(client_.Get(path)); }
  int Post(const std::string& path, const std::string& json,
           const std::string& type = "application/json") {
    return Keep(client_.Post(path, json, type));
  }
  int Evaluate(const std::string& code, const std::string& more = "") {
    return Post("/evaluate", EvaluationJson("id", code, more));
  }

  template <typename Message = Result>
  Message Parsed() const {
    Message message;
    EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(body, &message).ok()) << body;
    return message;
  }

  std::string body;

 private:
  int Keep(const httplib::Result& result) {
    body = result ? result->body : "";
    return result ? result->status : 0;
  }

  httplib::Client client_;
};

// A source's text says what becomes of it.
class ScriptedGrader : public v1::GraderService::Service {
 public:
  grpc::Status GradeBatch(grpc::ServerContext* /*context*/, const v1::SubmitSourcesRequest* batch,
                          grpc::ServerWriter<v1::BatchResult>* writer) override {
    if (batch->sources(0).source() == "slow") release.WaitForNotification();
    const absl::MutexLock lock(&mutex);
    if (batch->sources_size() > 2 || busy_calls-- > 0) return {grpc::RESOURCE_EXHAUSTED, "full"};
    for (const v1::GradeSourceRequest& request : batch->sources()) {
      if (request.source() == "binary") return {grpc::INVALID_ARGUMENT, "it is binary"};
      if (request.source() == "stopping") return {grpc::UNAVAILABLE, "it is stopping"};
    }
    for (int index = 0; index < batch->sources_size(); ++index) {
      last = batch->sources(index);
      const int attempt = ++attempts[last.source()];
      v1::BatchResult result;
      result.set_index(index);
      *result.mutable_grade() = grade;
      if (last.source() == "refused") {
        result.mutable_failure()->set_code(grpc::FAILED_PRECONDITION);
        result.mutable_failure()->set_message("the task t is refused: it is random");
      } else if (last.source() == "fails" || (last.source() == "fails twice" && attempt <= 2)) {
        result.mutable_failure()->set_code(grpc::INTERNAL);
        result.mutable_failure()->set_message("the judge died");
      }
      writer->Write(result);
    }
    return grpc::Status::OK;
  }

  absl::Notification release;
  absl::Mutex mutex;
  int busy_calls = 0;
  v1::Grade grade;
  v1::GradeSourceRequest last;
  std::map<std::string, int> attempts;
};

class KernelGymTest : public testing::Test {
 protected:
  KernelGymTest() {
    std::signal(SIGPIPE, SIG_IGN);
    PrepareGrpc();
    grader_.grade.set_verdict(v1::VERDICT_PASSED);
    grader_.grade.set_feedback("the feedback");
    *grader_.grade.mutable_environment() = InventedGpu();
    server_ = grpc::ServerBuilder().RegisterService(&grader_).BuildAndStart();
    gateway_ = Must(Gateway::Start({.http = {.address = "127.0.0.1:0", .max_connections = 8},
                                    .channel = server_->InProcessChannel({}),
                                    .serving = [] { return true; },
                                    .admit = [](const auto&) { return Caller::Anyone(); },
                                    .answers_to = [](const auto&) { return true; }}));
    client_.emplace("http://" + gateway_->address());
  }

  void ExpectNoVerdict(const std::string& code, const std::string& words) {
    for (const std::string path : {"/status/id", "/results/id"}) {
      ASSERT_EQ(client_->Get(path), 200);
      const Result result = client_->Parsed();
      EXPECT_EQ(result.status(), "failed");
      EXPECT_EQ(result.error_code(), code);
      EXPECT_THAT(result.error_message(), HasSubstr(words));
      EXPECT_FALSE(result.has_compiled() || result.has_correctness() || result.has_speedup());
    }
  }

  ScriptedGrader grader_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Gateway> gateway_;
  std::optional<GymClient> client_;
};

TEST_F(KernelGymTest, APassHasTheStandingTimeAndItsCoverage) {
  grader_.grade.add_kernels();
  grader_.grade.add_library_calls("aten::mm");
  grader_.grade.add_library_calls("aten::add");
  v1::Timing& timing = *grader_.grade.mutable_timing();
  timing.mutable_time()->set_median_us(400);
  timing.mutable_standing_time()->set_median_us(500);
  timing.set_speedup(2.5);
  timing.set_own_share(0.25);
  timing.add_cases()->add_steps()->set_name("aten::mm");
  ASSERT_EQ(client_->Evaluate("right"), 200);
  const std::string answered = client_->body;
  const Result result = client_->Parsed();
  EXPECT_TRUE(result.status() == "completed" && result.compiled() && result.correctness());
  EXPECT_THAT(answered, HasSubstr(R"("decoy_kernel":false)"));
  EXPECT_EQ(result.kernel_runtime(), 0.5);
  EXPECT_EQ(result.reference_runtime(), 1);
  EXPECT_EQ(result.speedup(), 2);
  EXPECT_EQ(result.metadata().num_custom_kernels(), 1);
  EXPECT_EQ(result.metadata().num_total_kernels(), 3);
  EXPECT_EQ(result.metadata().custom_kernel_cuda_time_in_profiling_us(), 125);
  EXPECT_EQ(result.metadata().total_kernel_run_time_in_profiling_us(), 500);
  EXPECT_EQ(result.metadata().profiling().kernels(0).name(), "aten::mm");
  EXPECT_TRUE(client_->Get("/results/id") == 200 && client_->body == answered);
  EXPECT_EQ(client_->Get("/results/other"), 404);
}

TEST_F(KernelGymTest, EveryVerdictIsCompletedAndOnlyAPassIsCorrect) {
  for (int number = v1::VERDICT_PASSED; number <= v1::Verdict_MAX; ++number) {
    const auto verdict = static_cast<v1::Verdict>(number);
    grader_.grade.set_verdict(verdict);
    ASSERT_EQ(client_->Evaluate("any"), 200);
    const Result result = client_->Parsed();
    EXPECT_EQ(result.status(), "completed") << number;
    EXPECT_EQ(result.correctness(), verdict == v1::VERDICT_PASSED);
    EXPECT_EQ(result.compiled(), verdict != v1::VERDICT_COMPILE_ERROR);
    EXPECT_EQ(result.decoy_kernel(), verdict == v1::VERDICT_NOT_OWN_WORK);
    EXPECT_EQ(result.error_message(), verdict == v1::VERDICT_PASSED ? "" : "the feedback");
    EXPECT_THAT(client_->body, Not(testing::ContainsRegex("speedup|runtime|_us")));
  }
}

TEST_F(KernelGymTest, WhatIsNotTheAnswersFaultIsNoVerdict) {
  EXPECT_EQ(client_->Evaluate("refused"), 200);
  ExpectNoVerdict("VALIDATION_ERROR", "it is random");
  EXPECT_EQ(client_->Evaluate("fails"), 200);
  ExpectNoVerdict("SYSTEM_ERROR", "the judge died");
  EXPECT_EQ(client_->Evaluate("stopping"), 503);
  ExpectNoVerdict("SYSTEM_ERROR", "it is stopping");
  grader_.grade.set_verdict(v1::VERDICT_UNSUPPORTED);
  grader_.grade.mutable_environment()->set_device_kind(v1::DEVICE_KIND_EMULATOR);
  EXPECT_EQ(client_->Evaluate("too large"), 200);
  ExpectNoVerdict("RESOURCE_ERROR", "the feedback");
  EXPECT_EQ(grader_.attempts["refused"], 1);
  EXPECT_EQ(grader_.attempts["fails"], 3);
}

TEST_F(KernelGymTest, ABatchOutlastsAFullQueueAndItsBadTasks) {
  grader_.busy_calls = 2;
  std::string tasks;
  for (const char* code : {"right", "binary", "fails twice", "refused", "also right"}) {
    absl::StrAppend(&tasks, tasks.empty() ? "" : ",", EvaluationJson(code, code));
  }
  ASSERT_EQ(client_->Post("/evaluate/batch", R"({"batch_id": "b", "tasks": [)" + tasks + "]}"),
            200);
  const auto all = client_->Parsed<BatchResults>();
  std::vector<std::string> outcomes;
  for (const Result& one : all.results()) outcomes.push_back(one.task_id() + ": " + one.status());
  EXPECT_THAT(outcomes,
              testing::ElementsAre("right: completed", "binary: failed", "fails twice: completed",
                                   "refused: failed", "also right: completed"));
  EXPECT_TRUE(all.batch_id() == "b" && all.completed_tasks() == 3 && all.failed_tasks() == 2);
  EXPECT_EQ(grader_.attempts["right"], 1);
  EXPECT_EQ(client_->Get("/results/also right"), 200);
}

TEST_F(KernelGymTest, OptionsBecomeOurs) {
  ASSERT_EQ(client_->Evaluate("a", R"(, "reference_backend": null, "entry_point": "Model")"), 200);
  EXPECT_EQ(grader_.last.baseline(), "pytorch-eager");
  EXPECT_EQ(grader_.last.task_source(), "class Model: pass");
  ASSERT_EQ(client_->Evaluate("a", R"(, "reference_backend": "torch_compile", "priority": "low",
                                      "entry_point": "Net", "force_refresh": true)"),
            200);
  EXPECT_EQ(grader_.last.baseline(), "pytorch-compile");
  EXPECT_TRUE(grader_.last.fresh() && grader_.last.priority() == v1::PRIORITY_LOW);
  EXPECT_THAT(grader_.last.task_source(), testing::EndsWith("\nModel = Net\n"));
  EXPECT_EQ(grader_.last.source(), "a\n\nModelNew = NetNew\n");

  const std::string large = Repeated("# {comment}", 50'000);
  EXPECT_EQ(client_->Post("/evaluate", "\xef\xbb\xbf" + EvaluationJson("id", large) + "\r\n"), 200);
  EXPECT_EQ(grader_.last.source(), large);
}

TEST_F(KernelGymTest, BadRequestsAreToldWhy) {
  const std::string one = EvaluationJson("id", "a");
  const std::string too_many = absl::StrCat("{\"tasks\":[", Repeated(one + ",", 100), one, "]}");
  for (const auto& [path, json, words] : std::vector<std::array<std::string, 3>>{
           {"/evaluate", "{", "not a request in JSON"},
           {"/evaluate", R"({"task_id": [{}]})", "not a request in JSON"},
           {"/evaluate", "{\"a\":" + Repeated("[", 100'000), "not a request in JSON"},
           {"/evaluate", EvaluationJson("", "a"), "task_id"},
           {"/evaluate", EvaluationJson("id", ""), "kernel_code"},
           {"/evaluate", EvaluationJson("id", "a", R"(,"entry_point": "A; b")"), "entry_point"},
           {"/evaluate", EvaluationJson("id", "a", R"(,"priority": "now")"), "priority"},
           {"/evaluate", EvaluationJson("id", "a", R"(,"workflow": "kernel_simple")"), "workflow"},
           {"/evaluate/batch", "{}", "from 1 to 100"},
           {"/evaluate/batch", too_many, "1 to 100"},
           {"/evaluate/batch", "{\"tasks\":[" + Repeated("{},", 20'000) + "{}]}", "10,000"}}) {
    EXPECT_EQ(client_->Post(path, json), 400) << words;
    EXPECT_THAT(client_->body, HasSubstr(words));
  }
  EXPECT_EQ(client_->Post("/evaluate", one, "text/plain"), 400);
  EXPECT_EQ(client_->Get("/evaluate"), 404);
  const RawSocket socket(gateway_->address());
  socket.Send(
      "POST /evaluate HTTP/1.1\r\nContent-Type: application/json\r\n"
      "Content-Length: 300000000\r\n\r\n");
  EXPECT_THAT(socket.ReadToEnd(), HasSubstr("limit of 15 MiB"));
  EXPECT_TRUE(grader_.attempts.empty());
}

TEST_F(KernelGymTest, WaitingEvaluationsLeaveRoomForPolls) {
  std::vector<std::future<int>> slow;
  for (const std::string id : {"0", "1", "2", "3"}) {
    slow.push_back(std::async(std::launch::async, [this, id] {
      return GymClient("http://" + gateway_->address())
          .Post("/evaluate", EvaluationJson(id, "slow"));
    }));
    Eventually([&] { return client_->Get("/status/" + id) == 200; });
  }
  EXPECT_EQ(client_->Parsed().status(), "processing");
  EXPECT_EQ(client_->Get("/results/0"), 404);
  EXPECT_EQ(client_->Evaluate("one too many"), 429);
  grader_.release.Notify();
  for (std::future<int>& code : slow) EXPECT_EQ(code.get(), 200);
}

TEST(KernelGymResultsTest, AnOwnerDisplacesOnlyTheirOwnOldest) {
  ResultTable table(2);
  Result result;
  for (const auto& [owner, id] :
       {std::pair{"bob", "1"}, {"ann", "1"}, {"ann", "2"}, {"ann", "2"}, {"ann", "3"}}) {
    result.set_task_id(id);
    table.Put(owner, result);
  }
  EXPECT_TRUE(table.Find("bob", "1").ok() && table.Find("ann", "2").ok());
  EXPECT_FALSE(table.Find("ann", "1").ok() || table.Find("bob", "2").ok());
}

class KernelGymAccessTest : public ServedTest {
 protected:
  KernelGymAccessTest() { options_.kernelgym = "127.0.0.1:0"; }

  // Admission refuses it, so nothing is recorded.
  static constexpr char kBinaryCode[] = "\\u0000\\u0000\\u0000";
};

TEST_F(KernelGymAccessTest, TokensRolesAndTlsHoldAsForRpcs) {
  const Identity identity("grader", nullptr);
  ASSERT_OK(WriteFile(options_.tls_certificate = PathOf("cert.pem"), identity.Pem()));
  ASSERT_OK(WriteFile(options_.tls_key = PathOf("key.pem"), identity.Key()));
  const std::string ann = MakeToken("ann", {"submit"});
  const std::string reader = MakeToken("reader", {"read"});
  Serve();
  EXPECT_EQ(GymClient("http://" + server_->kernelgym_address()).Get("/health"), 0);
  GymClient client("https://" + server_->kernelgym_address());
  client.http().set_ca_cert_path(options_.tls_certificate.c_str());
  EXPECT_EQ(client.Get("/health"), 200);
  EXPECT_THAT(client.body, testing::AllOf(HasSubstr("\"healthy\""), Not(HasSubstr("queue"))));
  EXPECT_EQ(client.Evaluate(kBinaryCode), 401);
  EXPECT_EQ(client.Get("/status/id"), 401);

  client.http().set_basic_auth("anyone", ann);
  EXPECT_EQ(client.Evaluate(kBinaryCode), 200);
  EXPECT_EQ(client.Parsed().error_code(), "VALIDATION_ERROR");
  EXPECT_EQ(client.Get("/results/id"), 200);

  client.http().set_basic_auth("anyone", reader);
  EXPECT_EQ(client.Evaluate(kBinaryCode), 403);
  EXPECT_EQ(client.Get("/results/id"), 404);
  EXPECT_TRUE(client.Get("/health") == 200 && client.Parsed<Health>().has_queue_status());
}

TEST_F(KernelGymAccessTest, WithoutTokensItIsForThisMachineAlone) {
  Serve();
  GymClient client("http://" + server_->kernelgym_address());
  EXPECT_EQ(client.Evaluate(kBinaryCode), 200);
  client.http().set_default_headers({{"Host", "elsewhere.invalid"}});
  EXPECT_EQ(client.Evaluate(kBinaryCode), 403);
  EXPECT_TRUE(Exits(2, "$K serve --db b.db --listen 127.0.0.1:0 --kernelgym 0.0.0.0:0",
                    "--allow-unauthenticated"));
}

}  // namespace
}  // namespace kernelgate::kernelgym
