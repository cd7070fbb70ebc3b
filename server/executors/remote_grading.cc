#include "server/executors/remote_grading.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/status_macros.h"

namespace kernelgate {
namespace {

// So that the calls that waited behind a failed start do not each make another.
constexpr absl::Duration kRestartInterval = absl::Milliseconds(500);

DeviceChoice ChoiceOf(v1::DeviceKind kind) {
  if (kind == v1::DEVICE_KIND_CUDA) return DeviceChoice::kCuda;
  return kind == v1::DEVICE_KIND_HIP ? DeviceChoice::kHip : DeviceChoice::kEmulator;
}

}  // namespace

RemoteGrading::RemoteGrading(std::filesystem::path program, const ServerOptions& options,
                             const JudgeLimits& limits)
    : program_(std::move(program)), limits_(limits) {
  start_.set_database(options.database);
  start_.set_baseline_folder(options.baseline_folder);
  for (const std::filesystem::path& folder : options.task_folders) start_.add_task_folders(folder);
  start_.set_device(static_cast<int>(options.device));
}

RemoteGrading::RemoteGrading(std::filesystem::path program, ipc::JudgeStart start,
                             const JudgeLimits& limits, std::string card)
    : program_(std::move(program)),
      limits_(limits),
      card_(std::move(card)),
      start_(std::move(start)) {}

absl::StatusOr<std::vector<std::unique_ptr<Grading>>> RemoteGrading::MakeTwins() {
  KG_RETURN_IF_ERROR(Prepare());
  const absl::MutexLock lock(&start_mutex_);
  std::vector<std::unique_ptr<Grading>> twins;
  twins.reserve(twins_.size());
  for (const std::string& card : twins_) {
    twins.emplace_back(new RemoteGrading(program_, start_, limits_, card));
  }
  return twins;
}

absl::StatusOr<std::shared_ptr<JudgeProcess>> RemoteGrading::Get() {
  const absl::MutexLock start_lock(&start_mutex_);
  std::shared_ptr<JudgeProcess> last;
  {
    const absl::MutexLock lock(&mutex_);
    last = judge_;
  }
  if (last != nullptr) {
    const absl::Status status = last->Check();
    if (status.ok()) return last;
    if (!last->IsGone()) {
      return absl::UnavailableError(absl::StrCat(status.message(), ", and cannot be killed"));
    }
    if (failure_.ok()) Log(Severity::kWarning, "judge_ended", status.message());
  }
  if (absl::Now() - failure_time_ < kRestartInterval) return failure_;
  absl::StatusOr<std::shared_ptr<JudgeProcess>> next = Replace();
  failure_ = AsGraderFailure(next.status());
  if (failure_.ok()) return next;
  failure_time_ = absl::Now();
  return failure_;
}

absl::StatusOr<std::shared_ptr<JudgeProcess>> RemoteGrading::Replace() {
  std::shared_ptr<JudgeProcess> judge;
  {
    const absl::MutexLock lock(&mutex_);
    if (interrupted_) return absl::UnavailableError("the server is stopping");
    KG_ASSIGN_OR_RETURN(judge, JudgeProcess::Spawn(program_, limits_, card_));
    judge_ = judge;
  }
  KG_ASSIGN_OR_RETURN(const ipc::JudgeResult greeting, judge->Greet(start_));
  const v1::Environment& found = greeting.environment();
  twins_.assign(greeting.twins().begin(), greeting.twins().end());
  const absl::MutexLock lock(&mutex_);
  // When a card drops out, the driver's first one is another server's.
  if (environment_ && found.device_id() != environment_->device_id()) {
    judge->End("was stopped").IgnoreError();
    return absl::UnavailableError("it finds another card than " + environment_->device_id());
  }
  environment_ = found;
  start_.set_device(static_cast<int>(ChoiceOf(found.device_kind())));
  return judge;
}

absl::StatusOr<v1::Environment> RemoteGrading::Describe() {
  {
    const absl::MutexLock lock(&mutex_);
    if (environment_) return *environment_;
  }
  KG_RETURN_IF_ERROR(Prepare());
  return Describe();
}

absl::StatusOr<ipc::JudgeResult> RemoteGrading::Run(const Task& /*task*/,
                                                    const ipc::JudgeCall& call,
                                                    const Listener& listener) {
  const absl::StatusOr<std::shared_ptr<JudgeProcess>> judge = Get();
  if (!judge.ok()) return absl::UnavailableError(judge.status().message());
  return (*judge)->Run(call, listener);
}

void RemoteGrading::Interrupt() {
  const absl::MutexLock lock(&mutex_);
  interrupted_ = true;
  if (judge_ != nullptr) judge_->End("was stopped with its server").IgnoreError();
}

}  // namespace kernelgate
