#include "devices/runner.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/plan.h"

namespace kernelgate {
namespace {

using ipc::RunnerReply;
using ipc::RunnerRequest;
using sandbox::Ending;

// For requests that run no submitted code. Missing it is the grader's failure.
constexpr absl::Duration kSetupTimeout = absl::Seconds(120);

class ChildRunner : public Runner {
 public:
  explicit ChildRunner(std::unique_ptr<sandbox::Child> child) : child_(std::move(child)) {}

  absl::StatusOr<Finding> Prepare(const RunnerRequest& request,
                                  const std::vector<int>& descriptors = {}) {
    const absl::StatusOr<RunnerReply> reply = Exchange(request, descriptors, kSetupTimeout);
    if (reply.ok()) return FindingIn(*reply);
    if (!absl::IsDeadlineExceeded(reply.status())) return reply.status();
    return absl::InternalError("the runner does not answer");
  }

  absl::StatusOr<Finding> Load(const ipc::Code& code) override {
    RunnerRequest request;
    *request.mutable_load() = code;
    return Prepare(request);
  }

  absl::StatusOr<Finding> Bind(const RunnerRequest::Bind& bind,
                               const std::vector<int>& descriptors) override {
    RunnerRequest request;
    *request.mutable_bind() = bind;
    return Prepare(request, descriptors);
  }

  absl::StatusOr<PlayResult> Play(const Train& train, absl::Duration timeout) override {
    RunnerRequest request;
    *request.mutable_play()->mutable_train() = train;
    return RunKernels(request, train, timeout);
  }

  absl::StatusOr<PlayResult> TimeSteps(const ipc::Plan& plan, absl::Duration timeout) override {
    RunnerRequest request;
    *request.mutable_play()->add_train() = plan;
    request.mutable_play()->set_time_steps(true);
    return RunKernels(request, request.play().train(), timeout);
  }

  absl::StatusOr<PlayResult> Count(const RunnerRequest::Count& count,
                                   absl::Duration timeout) override {
    RunnerRequest request;
    *request.mutable_count() = count;
    return RunKernels(request, TrainOf(count.plan()), timeout);
  }

  absl::Status WarmUp(const std::string& library) override {
    RunnerRequest request;
    request.set_warm_up(library);
    return Prepare(request).status();
  }

  std::string Output() override { return child_->Output(); }

 protected:
  virtual bool ends_after_hanging_up() const { return false; }

  // Sending and receiving each get the whole time, so a freeze in one takes none from the other.
  virtual absl::StatusOr<RunnerReply> Ask(sandbox::Channel& channel, const RunnerRequest& request,
                                          const std::vector<int>& descriptors,
                                          absl::Duration timeout) {
    KG_RETURN_IF_ERROR(
        channel.Send(request.SerializeAsString(), descriptors, absl::Now() + timeout));
    return channel.ReceiveAs<RunnerReply>(nullptr, absl::Now() + timeout);
  }

 private:
  // `train` is what the request plays.
  absl::StatusOr<PlayResult> RunKernels(const RunnerRequest& request, const Train& train,
                                        absl::Duration timeout) {
    if (absl::c_any_of(train, HasLibrarySteps)) {
      RunnerRequest first;
      *first.mutable_prepare()->mutable_train() = train;
      KG_ASSIGN_OR_RETURN(Finding refusal, Prepare(first));
      if (refusal) return PlayResult{std::move(refusal), std::nullopt};
    }
    const absl::StatusOr<RunnerReply> reply = Exchange(request, {}, timeout);
    if (absl::IsDeadlineExceeded(reply.status())) {
      const std::string message = absl::StrFormat("the kernels were still running after %.1f s",
                                                  absl::ToDoubleSeconds(timeout));
      return PlayResult{MakeFault(v1::VERDICT_TIMEOUT, message), std::nullopt};
    }
    if (!reply.ok()) return reply.status();
    return PlayResult{FindingIn(*reply),
                      reply->has_time_us() ? std::optional(reply->time_us()) : std::nullopt,
                      reply->uncaptured(),
                      {reply->step_us().begin(), reply->step_us().end()},
                      {reply->counted().begin(), reply->counted().end()},
                      Printable(reply->no_counters_reason(), 512)};
  }

  absl::StatusOr<RunnerReply> Exchange(const RunnerRequest& request,
                                       const std::vector<int>& descriptors,
                                       absl::Duration timeout) {
    absl::StatusOr<RunnerReply> reply = Ask(child_->channel(), request, descriptors, timeout);
    if (reply.ok() && !reply->error().empty()) {
      const std::string message = "the runner failed: " + Printable(reply->error());
      return reply->exhausted() ? absl::ResourceExhaustedError(message)
                                : absl::InternalError(message);
    }
    if (reply.ok()) return reply;
    if (!absl::IsUnavailable(reply.status()) || !ends_after_hanging_up()) child_->Kill();
    if (absl::IsUnavailable(reply.status())) return ExplainDeath(child_->Wait());
    if (absl::IsDeadlineExceeded(reply.status())) return reply.status();
    return absl::InternalError(reply.status().message());
  }

  absl::StatusOr<RunnerReply> ExplainDeath(const sandbox::Result& result) const {
    const std::string what = "the runner " + sandbox::Describe(result, child_->limits());
    RunnerReply reply;
    // The driver prints a line for each thread whose assertion fails, before it reports the fault.
    if (result.ending == Ending::kOutputLimit &&
        absl::StrContains(result.output, "] Assertion `")) {
      *reply.mutable_fault() = MakeFault(v1::VERDICT_RUNTIME_ERROR,
                                         "an assertion failed in so many threads that " + what);
    } else if (result.ending == Ending::kOutputLimit || result.ending == Ending::kMemoryLimit) {
      *reply.mutable_fault() = MakeFault(v1::VERDICT_RUNTIME_ERROR, what);
    } else if (result.ending == Ending::kCpuTimeLimit) {
      *reply.mutable_fault() = MakeFault(v1::VERDICT_TIMEOUT, what);
    } else if (result.ending == Ending::kKilledByOther ||
               result.ending == Ending::kKilledByParent) {
      // It had gone before we killed it, and our SIGKILL cannot be told from another's.
      return absl::UnavailableError("the runner was killed from outside");
    } else {
      return absl::InternalError(Printable(absl::StrCat(what, "\n", result.output), 2048));
    }
    return reply;
  }

  std::unique_ptr<sandbox::Child> child_;
};

class TrustedRunner : public ChildRunner {
 public:
  TrustedRunner(std::unique_ptr<sandbox::Child> child, absl::Duration timeout)
      : ChildRunner(std::move(child)), timeout_(timeout) {}

  absl::StatusOr<PlayResult> Play(const Train& train, absl::Duration /*timeout*/) override {
    return ChildRunner::Play(train, timeout_);
  }

 private:
  bool ends_after_hanging_up() const override { return true; }

  absl::StatusOr<RunnerReply> Ask(sandbox::Channel& channel, const RunnerRequest& request,
                                  const std::vector<int>& descriptors,
                                  absl::Duration timeout) override {
    google::protobuf::util::JsonPrintOptions options;
    options.always_print_primitive_fields = true;
    options.preserve_proto_field_names = true;
    std::string json;
    if (!google::protobuf::util::MessageToJsonString(request, &json, options).ok()) {
      return absl::InternalError("cannot write a request as JSON");
    }
    KG_RETURN_IF_ERROR(channel.Send(json, descriptors, absl::Now() + timeout));
    KG_ASSIGN_OR_RETURN(json, channel.Receive(nullptr, absl::Now() + timeout));
    RunnerReply reply;
    if (!google::protobuf::util::JsonStringToMessage(json, &reply).ok()) {
      return absl::DataLossError("malformed message");
    }
    return reply;
  }

  absl::Duration timeout_;
};

absl::StatusOr<std::unique_ptr<Runner>> Greet(std::unique_ptr<ChildRunner> runner,
                                              RunnerRequest::Start start) {
  RunnerRequest request;
  *request.mutable_start() = std::move(start);
  KG_ASSIGN_OR_RETURN(const Finding finding, runner->Prepare(request));
  if (finding) return absl::InternalError(Printable(finding->message()));
  return runner;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Runner>> StartJailedRunner(const sandbox::Sandbox& sandbox,
                                                          sandbox::Command command,
                                                          RunnerRequest::Start start) {
  // A runner may wait long for its submission. Each request has its own deadline.
  command.limits.wall_time = absl::InfiniteDuration();
  command.limits.cpu_time = absl::Minutes(10);
  command.limits.memory_bytes = std::max(command.limits.memory_bytes, uint64_t{4} << 30);
  KG_ASSIGN_OR_RETURN(std::unique_ptr<sandbox::Child> child, sandbox.Start(command));
  return Greet(std::make_unique<ChildRunner>(std::move(child)), std::move(start));
}

absl::StatusOr<std::unique_ptr<Runner>> ConnectTrustedRunner(std::unique_ptr<sandbox::Child> child,
                                                             RunnerRequest::Start start,
                                                             absl::Duration timeout) {
  return Greet(std::make_unique<TrustedRunner>(std::move(child), timeout), std::move(start));
}

}  // namespace kernelgate
