#include "graders/session/judge.h"

#include <chrono>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/harness.h"
#include "devices/layout.h"
#include "devices/plan.h"
#include "graders/reference/reference_cache.h"
#include "graders/session/control.h"
#include "graders/timing/statistics.h"

namespace kernelgate {
namespace {

// A third of what an empty kernel takes on an H100.
constexpr double kShortestLaunchUs = 1;

// Generous enough for one thread for each output and no reuse of data.
absl::Duration Timeout(const Device& device, const Work& work) {
  const std::optional<Peaks> peaks = device.peaks();
  // The emulator's step budget ends a run long before this.
  if (device.is_emulator() || !peaks) return absl::Minutes(15);
  return absl::Seconds(2) + absl::Microseconds(20'000 * RejectionFloorUs(work, *peaks));
}

v1::Trial NewTrial(const v1::Problem& problem, int64_t seed, int64_t sampled_rows) {
  v1::Trial trial;
  *trial.mutable_problem() = problem;
  trial.set_seed(seed);
  trial.set_sampled_rows(sampled_rows);
  return trial;
}

v1::Trial Conclude(v1::Trial trial, const Finding& finding) {
  trial.set_verdict(finding ? finding->verdict() : v1::VERDICT_PASSED);
  if (finding) trial.set_message(Printable(finding->message(), 2048));
  return trial;
}

}  // namespace

Judge::Judge(Device& device, sandbox::Sandbox sandbox, ipc::Code harness,
             std::unique_ptr<Program> program)
    : device_(device),
      sandbox_(std::move(sandbox)),
      harness_(std::move(harness)),
      launcher_(device, std::move(program)),
      pool_(device),
      references_(kKeptReferences),
      runners_(device, sandbox_, harness_) {}

absl::StatusOr<std::unique_ptr<Judge>> Judge::Create(Device& device, sandbox::Sandbox sandbox,
                                                     ipc::Code harness) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Program> program, device.Load(harness));
  return std::unique_ptr<Judge>(
      new Judge(device, std::move(sandbox), std::move(harness), std::move(program)));
}

absl::StatusOr<std::unique_ptr<Judge::Session>> Judge::Begin(const Task& task,
                                                             const Reference& reference,
                                                             const Claimant* claimant) {
  KG_ASSIGN_OR_RETURN(CardScheduler::Turn turn, claimant != nullptr ? scheduler_.Await(*claimant)
                                                                    : scheduler_.AwaitForGrader());
  std::unique_ptr<Session> session(new Session(*this, std::move(turn), task, false));
  KG_ASSIGN_OR_RETURN(session->runner_, runners_.Take());
  KG_RETURN_IF_ERROR(session->UseReference(reference));
  return session;
}

absl::StatusOr<std::unique_ptr<Judge::Session>> Judge::BeginTrusted(
    const Task& task, const Reference& reference, std::shared_ptr<Runner> runner) {
  std::unique_ptr<Session> session(new Session(*this, scheduler_.AwaitForGrader(), task, true));
  runners_.AwaitQuiet();
  session->runner_ = std::move(runner);
  KG_RETURN_IF_ERROR(session->UseReference(reference));
  return session;
}

absl::StatusOr<Disturbance> Judge::Probe() {
  const CardScheduler::Turn turn = scheduler_.AwaitForGrader();
  runners_.AwaitQuiet();
  return device_.Probe(launcher_.harness());
}

Judge::Session::Session(Judge& judge, CardScheduler::Turn turn, const Task& task, bool trusted)
    : judge_(judge), turn_(std::move(turn)), task_(task), trusted_(trusted) {}

Judge::Session::~Session() {
  if (!trusted_) {
    judge_.runners_.Replace(std::move(runner_));
  } else if (runner_ != nullptr) {
    // It lets go of the buffers. One that cannot has ended, which its next user finds out.
    runner_->Bind({}, {}).IgnoreError();
  }
}

absl::Status Judge::Session::UseReference(const Reference& reference) {
  std::unique_ptr<LoadedReference>& loaded = judge_.references_[ReferenceKey(task_)];
  if (loaded == nullptr) {
    KG_ASSIGN_OR_RETURN(loaded, reference.Load(judge_.launcher_));
  }
  reference_ = loaded.get();
  return absl::OkStatus();
}

absl::Status Judge::Session::Load(const ipc::Code& code) {
  if (!trusted_ && judge_.device_.has_serial_runners()) serial_code_ = code;
  refusal_ = runner_->Load(code);
  return trusted_ ? refusal_.status() : absl::OkStatus();
}

absl::Status Judge::Session::Widen() {
  if (!serial_code_ || !refusal_.ok() || *refusal_) return absl::OkStatus();
  earlier_output_ = runner_->Output();
  runner_.reset();
  KG_ASSIGN_OR_RETURN(runner_, judge_.device_.StartRunner(judge_.sandbox_, judge_.harness_));
  refusal_ = runner_->Load(*serial_code_);
  serial_code_.reset();
  return absl::OkStatus();
}

std::string Judge::Session::Output() {
  return runner_ == nullptr ? earlier_output_ : earlier_output_ + runner_->Output();
}

absl::Status Judge::Session::Attach(std::vector<ipc::Mapping> mappings, const ipc::Plan& plan) {
  generated_seed_.reset();
  bound_.reset();
  buffers_.reset();
  KG_ASSIGN_OR_RETURN(buffers_, Buffers::Allocate(judge_.pool_, std::move(mappings)));
  if (!refusal_.ok() || *refusal_ || runner_ == nullptr) return absl::OkStatus();
  ipc::RunnerRequest::Bind bind;
  bind.mutable_mappings()->Add(buffers_->mappings().begin(), buffers_->mappings().end());
  *bind.mutable_plan() = plan;
  refusal_ = runner_->Bind(bind, buffers_->Descriptors());
  return trusted_ ? refusal_.status() : absl::OkStatus();
}

absl::Status Judge::Session::Bind(const v1::Problem& problem, const ipc::Plan& plan) {
  if (HasBranches(plan)) KG_RETURN_IF_ERROR(Widen());
  std::vector<ipc::Mapping> mappings = ArgumentMappings(task_, problem);
  for (ipc::Mapping& scratch : ScratchMappings(plan)) mappings.push_back(std::move(scratch));
  KG_RETURN_IF_ERROR(Attach(std::move(mappings), plan));
  if (task_.FindTimedCase(problem) != nullptr) buffers_->Favour();
  problem_ = problem;
  failed_calls_ = FailedCallsNote(plan);
  KG_ASSIGN_OR_RETURN(bound_, reference_->Bind(task_, problem, *buffers_));
  return absl::OkStatus();
}

absl::Status Judge::Session::Generate(int64_t seed) {
  KG_RETURN_IF_ERROR(buffers_->Poison(judge_.device_, PoisonFor(seed)));
  KG_RETURN_IF_ERROR(bound_->GenerateInputs(seed));
  generated_seed_ = seed;
  return judge_.device_.Synchronize();
}

Finding Judge::Session::CheckTime(double reported_us, double clock_us, const Peaks& peaks) {
  const auto refuse = [reported_us](const char* relation, double limit_us) {
    return MakeFault(v1::VERDICT_IMPLAUSIBLE_TIME,
                     absl::StrCat("the reported time of ", FormatMicroseconds(reported_us), " is ",
                                  relation, FormatMicroseconds(limit_us)));
  };
  // Only a timed case states its work exactly. For other problems it may be none.
  const bool timed = task_.FindTimedCase(problem_) != nullptr;
  if (!(reported_us <= clock_us)) return refuse("not within the judge's own ", clock_us);
  const double least_us = timed ? kShortestLaunchUs : 0;
  if (reported_us < least_us) return refuse("shorter than any launch, at ", least_us);
  const double floor_us = timed ? RejectionFloorUs(task_.WorkOf(problem_), peaks) : 0;
  below_floor_ = reported_us < floor_us;
  if (below_floor_ && !thorough_) return refuse("below the physical floor of ", floor_us);
  return std::nullopt;
}

absl::StatusOr<PlayResult> Judge::Session::Play(const v1::Trial& trial, double& clock_us) {
  const absl::Duration timeout = Timeout(judge_.device_, task_.WorkOf(problem_));
  const auto start = std::chrono::steady_clock::now();
  absl::StatusOr<PlayResult> played = runner_->Play(timeout);
  const std::chrono::duration<double, std::micro> clock = std::chrono::steady_clock::now() - start;
  clock_us = clock.count();
  if (!played.ok()) runner_failed_at_ = trial;
  if (!played.ok() || played->finding) return played;
  KG_ASSIGN_OR_RETURN(played->finding,
                      buffers_->CheckRedZones(judge_.launcher_, PoisonFor(trial.seed())));
  return played;
}

absl::StatusOr<Finding> Judge::Session::PlayAndCheck(v1::Trial& trial) {
  below_floor_ = false;
  if (!refusal_.ok()) runner_failed_at_ = trial;
  if (!refusal_.ok() || *refusal_) return refusal_;
  KG_RETURN_IF_ERROR(Generate(trial.seed()));
  double clock_us = 0;
  KG_ASSIGN_OR_RETURN(const PlayResult result, Play(trial, clock_us));
  if (result.finding) return result.finding;
  uncaptured_ = trusted_ && result.uncaptured;
  KG_ASSIGN_OR_RETURN(const Finding mismatch, bound_->Check(trial));
  if (mismatch) return mismatch;

  const std::optional<Peaks> peaks = judge_.device_.peaks();
  if (!peaks) return std::nullopt;
  if (!result.time_us) {
    return MakeFault(v1::VERDICT_IMPLAUSIBLE_TIME, "the runner reported no time");
  }
  if (std::isfinite(*result.time_us)) trial.set_time_us(*result.time_us);
  return CheckTime(*result.time_us, clock_us, *peaks);
}

absl::StatusOr<v1::Trial> Judge::Session::RunTrial(int64_t seed, int64_t sampled_rows,
                                                   int64_t sample_seed) {
  v1::Trial trial = NewTrial(problem_, seed, sampled_rows);
  trial.set_sample_seed(sample_seed);
  KG_ASSIGN_OR_RETURN(Finding finding, PlayAndCheck(trial));
  if (finding) finding->mutable_message()->append(failed_calls_);
  return Conclude(std::move(trial), finding);
}

absl::StatusOr<Disturbance> Judge::Session::Probe() {
  judge_.runners_.AwaitQuiet();
  return judge_.device_.Probe(judge_.launcher_.harness());
}

absl::Status Judge::Session::RunControl(const ipc::Code& code, const v1::Trial& trial) {
  KG_ASSIGN_OR_RETURN(
      const std::unique_ptr<RunnerControl> control,
      RunnerControl::Create(judge_.launcher_, code, ArgumentMappings(task_, trial.problem())));
  KG_RETURN_IF_ERROR(Bind(trial.problem(), control->Plan()));
  KG_ASSIGN_OR_RETURN(const Finding refused, refusal_);
  if (refused) return absl::InternalError(refused->message());
  KG_RETURN_IF_ERROR(Generate(trial.seed()));
  KG_RETURN_IF_ERROR(control->BeforePlay(*buffers_));
  double clock_us = 0;
  KG_ASSIGN_OR_RETURN(const PlayResult result, Play(trial, clock_us));
  if (result.finding) return absl::InternalError(result.finding->message());
  KG_RETURN_IF_ERROR(control->AfterPlay(*buffers_));
  const double time_us = result.time_us.value_or(0);
  if (judge_.device_.peaks() && !(time_us > 0 && time_us <= clock_us)) {
    return absl::InternalError("the control's runner reported no true time");
  }
  return absl::OkStatus();
}

absl::StatusOr<StandIn*> Judge::Session::UseStandIn(const StandInLoader& load) {
  KG_ASSIGN_OR_RETURN(stand_in_, load(judge_.launcher_));
  reference_ = stand_in_.get();
  return stand_in_.get();
}

absl::StatusOr<v1::Trial> Judge::Session::RunStandIn(int64_t seed, int64_t sampled_rows) {
  // A stand-in writes every row that is then compared, so what an earlier one left does not count.
  if (generated_seed_ != seed) KG_RETURN_IF_ERROR(Generate(seed));
  v1::Trial trial = NewTrial(problem_, seed, sampled_rows);
  KG_ASSIGN_OR_RETURN(const Finding finding, bound_->Check(trial));
  return Conclude(std::move(trial), finding);
}

absl::StatusOr<double> Judge::Session::Time(
    uint64_t bytes, const std::function<ipc::Plan::Launch(uint64_t)>& launch) {
  ipc::Plan plan;
  plan.add_scratch_bytes(std::max(bytes, kBufferAlignment));
  const std::vector<ipc::Mapping> mappings = ScratchMappings(plan);
  *plan.add_steps()->mutable_launch() = launch(mappings[0].address());
  KG_RETURN_IF_ERROR(Attach(mappings, plan));
  KG_RETURN_IF_ERROR(refusal_.status());
  KG_RETURN_IF_ERROR(buffers_->Poison(judge_.device_, 0));
  KG_RETURN_IF_ERROR(judge_.device_.Synchronize());
  std::vector<double> times(15);
  for (double& time : times) {
    KG_ASSIGN_OR_RETURN(const PlayResult result, runner_->Play(absl::Minutes(1)));
    if (!result.time_us) return absl::InternalError("cannot time the device's memory");
    time = *result.time_us;
  }
  return MedianInterval(times).median;
}

absl::StatusOr<Rates> Judge::Session::MeasureRates() {
  const double cache_bytes = judge_.device_.peaks().value_or(Peaks()).cache_bytes;
  const uint64_t bytes = RoundUp(static_cast<uint64_t>(8 * cache_bytes), kBufferAlignment);
  judge_.runners_.AwaitQuiet();
  KG_RETURN_IF_ERROR(Load(judge_.harness_));
  const auto time_read = [this](uint64_t some) {
    return Time(some, [some](uint64_t address) { return ReadLaunch(address, some); });
  };
  KG_ASSIGN_OR_RETURN(const double empty_us, time_read(0));
  KG_ASSIGN_OR_RETURN(const double read_us, time_read(bytes));
  KG_ASSIGN_OR_RETURN(const double spin_us, Time(0, SpinLaunch));
  const double moving_us = std::max(read_us - empty_us, read_us / 2);
  return Rates{empty_us, 1e6 * static_cast<double>(bytes) / moving_us, spin_us};
}

}  // namespace kernelgate
