#include "graders/session/judge.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "devices/layout.h"
#include "devices/plan.h"
#include "devices/relocation.h"
#include "graders/problems/secrets.h"
#include "graders/reference/reference_cache.h"
#include "graders/session/control.h"

namespace kernelgate {
namespace {

// A third of what an empty kernel takes on an H100: alone between two events, and within a train.
constexpr double kShortestTrialUs = 1;
constexpr double kShortestLaunchUs = 0.3;
// A train's inputs are spread over this many times the size of L2, so that a launch which fetches
// what lies around its own gains nothing.
constexpr double kSpreadInCaches = 8;
// Generous enough for one thread for each output and no reuse of data, and for making a graph of
// the plan's steps.
absl::Duration Timeout(const Device& device, const Work& work, const ipc::Plan& plan,
                       int launches) {
  const std::optional<Peaks> peaks = device.peaks();
  // The emulator's step budget ends a run long before this.
  if (device.is_emulator() || !peaks) return absl::Minutes(15);
  return absl::Seconds(2) + absl::Milliseconds(plan.steps_size()) +
         absl::Microseconds(20'000 * launches * RejectionFloorUs(work, *peaks, 1));
}

v1::Trial NewTrial(const v1::Problem& problem, int64_t seed, int64_t sampled_rows) {
  v1::Trial trial;
  *trial.mutable_problem() = problem;
  trial.set_seed(seed);
  trial.set_sampled_rows(sampled_rows);
  return trial;
}

// What to add to the message of a trial that failed.
std::string Circumstances(const v1::Trial& trial, const ipc::Plan& plan) {
  std::string text;
  if (!plan.configuration().empty()) text += "; with " + Printable(plan.configuration(), 256);
  if (trial.launches() > 1) {
    absl::StrAppend(&text, "; in a train of ", trial.launches(),
                    " launches, each on buffers of its own");
  }
  return text + FailedCallsNote(plan);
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
  runners_.AwaitReaped();
  if (task.allows_library_steps || task.is_module()) {
    runners_.library().Expect();  // Only its plan shows which kind of runner the session needs.
  } else {
    KG_ASSIGN_OR_RETURN(session->runner_, runners_.Take());
  }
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
    : judge_(judge),
      turn_(std::move(turn)),
      task_(task),
      trusted_(trusted),
      thorough_(task.is_module()) {}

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
  if (!trusted_) code_ = code;
  if (runner_ != nullptr) refusal_ = runner_->Load(code);
  return trusted_ ? refusal_.status() : absl::OkStatus();
}

absl::Status Judge::Session::FitRunnerTo(const ipc::Plan& plan) {
  const bool is_wide = HasBranches(plan) && device().has_serial_runners();
  const RunnerKind needed = HasLibrarySteps(plan) ? RunnerKind::kLibrary
                            : !cupti_.empty()     ? RunnerKind::kCounting
                            : is_wide             ? RunnerKind::kWide
                                                  : RunnerKind::kSerial;
  if (trusted_ || is_refused() || (runner_ != nullptr && needed <= runner_kind_))
    return absl::OkStatus();
  EndRunner();
  KG_ASSIGN_OR_RETURN(runner_, StartRunner(needed));
  runner_kind_ = needed;
  refusal_ = runner_->Load(code_);
  if (needed == RunnerKind::kLibrary) judge_.runners_.library().Resume();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Runner>> Judge::Session::StartRunner(RunnerKind kind) {
  switch (kind) {
    case RunnerKind::kSerial:
      return judge_.runners_.Take();
    case RunnerKind::kWide:
      return judge_.device_.StartRunner(judge_.sandbox_, judge_.harness_);
    case RunnerKind::kCounting:
      return judge_.device_.StartCountingRunner(judge_.sandbox_, judge_.harness_, cupti_);
    default:
      return judge_.runners_.library().Take();
  }
}

void Judge::Session::EndRunner() {
  earlier_output_ = Output();
  runner_.reset();
  buffers_.reset();
}

std::string Judge::Session::Output() {
  return runner_ == nullptr ? earlier_output_ : earlier_output_ + runner_->Output();
}

absl::Status Judge::Session::Bind(const v1::Problem& problem, const ipc::Plan& plan,
                                  int configuration) {
  if (configuration < 0 || configuration >= ConfigurationCount(plan)) {
    return absl::FailedPreconditionError("the source lacks the trial's configuration here");
  }
  configuration_ = configuration;
  plan_ = Configuration(plan, configuration);
  plan_.clear_alternatives();
  plan_.clear_is_set_up();
  plan_.set_movable(plan.movable() && !HasLibrarySteps(plan_));
  KG_RETURN_IF_ERROR(FitRunnerTo(plan_));
  std::vector<ipc::Mapping> recorded = AllMappings(task_, problem, plan_);
  if (!std::equal(recorded.begin(), recorded.end(), recorded_.begin(), recorded_.end(),
                  google::protobuf::util::MessageDifferencer::Equals)) {
    buffers_.reset();
  }
  recorded_ = std::move(recorded);
  problem_ = problem;
  generated_seed_.reset();
  bound_.reset();
  KG_ASSIGN_OR_RETURN(bound_, reference_->Bind(task_, problem));
  return absl::OkStatus();
}

int Judge::Session::MostLaunches() const {
  constexpr uint64_t kMostBytes = uint64_t{2} << 30;
  constexpr uint64_t kMemoryShare = 32;
  constexpr uint64_t kMostMessageBytes = 4 * kMaxPlanBytes;
  if (!plan_.movable()) return 0;
  uint64_t bytes = 1;
  for (const ipc::Mapping& buffer : recorded_) bytes += buffer.bytes();
  const uint64_t room = std::min(kMostBytes, device().target().memory_bytes() / kMemoryShare);
  const uint64_t steps = std::max({plan_.steps_size(), plan_.set_up_size(), 1});
  return static_cast<int>(std::min<uint64_t>({kLongestTrain, room / bytes, kMaxPlanSteps / steps,
                                              kMostMessageBytes / plan_.ByteSizeLong()}));
}

absl::Status Judge::Session::Attach(int launches) {
  if (buffers_ != nullptr && buffers_->Serves(launches)) return absl::OkStatus();
  buffers_.reset();
  if (launches == 0) {
    KG_ASSIGN_OR_RETURN(buffers_, Buffers::Guarded(judge_.pool_, recorded_));
  } else {
    const auto wide =
        static_cast<uint64_t>(kSpreadInCaches * device().peaks().value_or(Peaks()).cache_bytes);
    const auto& outputs = task_.definition.outputs();
    const bool has_state =
        std::any_of(outputs.begin(), outputs.end(), [](const auto& one) { return one.in_place(); });
    KG_ASSIGN_OR_RETURN(buffers_, Buffers::ForTrains(judge_.pool_, recorded_, launches,
                                                     {wide, has_state ? wide : 0}));
  }
  if (bound_ != nullptr && task_.FindTimedCase(problem_) != nullptr) buffers_->Favour();
  if (is_refused() || runner_ == nullptr) return absl::OkStatus();
  ipc::RunnerRequest::Bind bind;
  bind.mutable_mappings()->Add(buffers_->mappings().begin(), buffers_->mappings().end());
  refusal_ = runner_->Bind(bind, buffers_->Descriptors());
  return trusted_ ? refusal_.status() : absl::OkStatus();
}

absl::Status Judge::Session::Place(const v1::Trial& trial) {
  KG_RETURN_IF_ERROR(Attach(trial.launches()));
  const int64_t sample_seed = trial.sample_seed() != 0 ? trial.sample_seed() : trial.seed();
  launches_.clear();
  if (trial.launches() == 0) {
    launches_.push_back({trial.seed(), sample_seed, buffers_->JudgeAddresses(0)});
  } else {
    buffers_->Scatter(trial.launches(), DeriveSecret(trial.seed(), "places"));
    for (int i = 0; i < trial.launches(); ++i) {
      launches_.push_back({DeriveSecret(trial.seed(), absl::StrCat("inputs ", i)),
                           DeriveSecret(sample_seed, absl::StrCat("sample ", i)),
                           buffers_->JudgeAddresses(i)});
    }
  }
  KG_RETURN_IF_ERROR(buffers_->Poison(judge_.device_, PoisonFor(trial.seed())));
  return bound_->Prepare(*buffers_, plan_, trial.seed());
}

absl::Status Judge::Session::Generate(absl::Span<const CheckedLaunch> launches) {
  KG_RETURN_IF_ERROR(bound_->GenerateInputs(launches));
  return judge_.device_.Synchronize();
}

absl::StatusOr<Finding> Judge::Session::SetUp(const v1::Trial& trial) {
  if (plan_.set_up().empty()) return std::nullopt;
  std::vector<CheckedLaunch> others = launches_;
  for (CheckedLaunch& launch : others) launch.seed = DeriveSecret(launch.seed, "set-up");
  KG_RETURN_IF_ERROR(Generate(others));
  ipc::Plan set_up = plan_;
  set_up.mutable_steps()->Swap(set_up.mutable_set_up());
  set_up.clear_set_up();
  set_up.set_is_set_up(true);
  double clock_us = 0;
  KG_ASSIGN_OR_RETURN(const PlayResult result, Play(set_up, trial, clock_us));
  if (result.finding) return result.finding;
  const size_t first_scratch = recorded_.size() - plan_.scratch_bytes_size();
  for (size_t i = 0; i < recorded_.size(); ++i) {
    const auto& kept = plan_.kept_scratch();
    if (!recorded_[i].writable() || std::count(kept.begin(), kept.end(), i - first_scratch) != 0)
      continue;
    KG_RETURN_IF_ERROR(buffers_->PoisonBuffer(judge_.device_, i, PoisonFor(trial.seed())));
  }
  return std::nullopt;
}

Finding Judge::Session::CheckTime(double reported_us, double clock_us, const Peaks& peaks) {
  const auto refuse = [reported_us](const char* relation, double limit_us) {
    return MakeFault(v1::VERDICT_IMPLAUSIBLE_TIME,
                     absl::StrCat("the reported time of ", FormatMicroseconds(reported_us), " is ",
                                  relation, FormatMicroseconds(limit_us)));
  };
  // Only a timed case states its work exactly. For other problems it may be none.
  const bool timed = task_.FindTimedCase(problem_) != nullptr;
  const int launches = static_cast<int>(launches_.size());
  if (!(reported_us <= clock_us)) return refuse("not within the judge's own ", clock_us);
  const double least_us = timed ? std::max(kShortestTrialUs, launches * kShortestLaunchUs) : 0;
  if (reported_us < least_us) return refuse("shorter than any launch, at ", least_us);
  const double floor_us =
      timed ? launches * RejectionFloorUs(task_.WorkOf(problem_), peaks, launches) : 0;
  below_floor_ = reported_us < floor_us;
  if (below_floor_ && !thorough_) return refuse("below the physical floor of ", floor_us);
  return std::nullopt;
}

absl::StatusOr<PlayResult> Judge::Session::Play(const ipc::Plan& plan, const v1::Trial& trial,
                                                double& clock_us) {
  Train train;
  for (size_t i = 0; i < launches_.size(); ++i) {
    train.Add(MoveBuffers(plan, recorded_, buffers_->RunnerAddresses(i)));
  }
  const absl::Duration timeout =
      Timeout(judge_.device_, task_.WorkOf(problem_), plan, train.size());
  const auto start = std::chrono::steady_clock::now();
  absl::StatusOr<PlayResult> played = runner_->Play(train, timeout);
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
  KG_RETURN_IF_ERROR(Place(trial));
  if (!refusal_.ok()) runner_failed_at_ = trial;
  if (is_refused()) return refusal_;
  KG_ASSIGN_OR_RETURN(const Finding failed, SetUp(trial));
  if (failed) return failed;
  KG_RETURN_IF_ERROR(Generate(launches_));
  double clock_us = 0;
  KG_ASSIGN_OR_RETURN(const PlayResult result, Play(plan_, trial, clock_us));
  if (result.finding) return result.finding;
  uncaptured_ = trusted_ && result.uncaptured;
  KG_ASSIGN_OR_RETURN(const Finding mismatch, bound_->Check(launches_, trial));
  if (mismatch) return mismatch;

  const std::optional<Peaks> peaks = judge_.device_.peaks();
  if (!peaks) return std::nullopt;
  if (!result.time_us) {
    return MakeFault(v1::VERDICT_IMPLAUSIBLE_TIME, "the runner reported no time");
  }
  if (std::isfinite(*result.time_us)) {
    const double each_us = (*result.time_us - judge_.overhead_us_) / std::max(trial.launches(), 1);
    trial.set_time_us(std::max(each_us, kShortestLaunchUs));
  }
  return CheckTime(*result.time_us, clock_us, *peaks);
}

absl::StatusOr<v1::Trial> Judge::Session::RunTrial(int64_t seed, int64_t sampled_rows,
                                                   int64_t sample_seed, int launches) {
  if (launches > MostLaunches()) {
    return absl::FailedPreconditionError("the source cannot run in so long a train here");
  }
  v1::Trial trial = NewTrial(problem_, seed, sampled_rows);
  trial.set_sample_seed(sample_seed);
  trial.set_launches(launches);
  trial.set_configuration(configuration_);
  KG_ASSIGN_OR_RETURN(Finding finding, PlayAndCheck(trial));
  if (finding) finding->mutable_message()->append(Circumstances(trial, plan_));
  return Conclude(std::move(trial), finding);
}

absl::StatusOr<PlayResult> Judge::Session::TimeSteps() {
  absl::StatusOr<PlayResult> played =
      runner_->TimeSteps(MoveBuffers(plan_, recorded_, buffers_->RunnerAddresses(0)),
                         Timeout(device(), task_.WorkOf(problem_), plan_, 1));
  if (!played.ok()) {
    runner_failed_at_ = NewTrial(problem_, launches_[0].seed, 0);
    return played;
  }
  std::vector<double>& times = played->step_us;
  if (!times.empty() && (std::cmp_not_equal(times.size(), plan_.steps_size()) ||
                         !absl::c_all_of(times, [](double one) { return std::isfinite(one); }))) {
    played->finding = MakeFault(v1::VERDICT_IMPLAUSIBLE_TIME, "the runner reported no true times");
  }
  for (double& time : times) time = std::max(time - judge_.overhead_us_, kShortestLaunchUs);
  if (played->finding) EndRunner();
  return played;
}

absl::StatusOr<PlayResult> Judge::Session::Count(ipc::RunnerRequest::Count count,
                                                 absl::Duration timeout) {
  *count.mutable_plan() = MoveBuffers(plan_, recorded_, buffers_->RunnerAddresses(0));
  return runner_->Count(count, timeout);
}

absl::StatusOr<std::vector<v1::WrongOutput>> Judge::Session::Locate() {
  return bound_->Locate(launches_[0]);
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
  const v1::Trial alone = NewTrial(problem_, trial.seed(), 0);
  KG_RETURN_IF_ERROR(Place(alone));
  KG_ASSIGN_OR_RETURN(const Finding refused, refusal_);
  if (refused) return absl::InternalError(refused->message());
  KG_RETURN_IF_ERROR(Generate(launches_));
  KG_RETURN_IF_ERROR(control->BeforePlay(*buffers_));
  double clock_us = 0;
  KG_ASSIGN_OR_RETURN(const PlayResult result, Play(plan_, alone, clock_us));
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
  v1::Trial trial = NewTrial(problem_, seed, sampled_rows);
  if (std::exchange(generated_seed_, seed) != seed) {
    KG_RETURN_IF_ERROR(Place(trial));
    KG_RETURN_IF_ERROR(Generate(launches_));
  }
  KG_ASSIGN_OR_RETURN(const Finding finding, bound_->Check(launches_, trial));
  return Conclude(std::move(trial), finding);
}

absl::StatusOr<Interval> Judge::Session::TimeOwnKernel(
    uint64_t bytes, const std::function<ipc::Plan::Launch(uint64_t)>& launch, int launches) {
  ipc::Plan plan;
  KG_RETURN_IF_ERROR(FitRunnerTo(plan));
  judge_.runners_.AwaitQuiet();
  plan.add_scratch_bytes(std::max(bytes, kBufferAlignment));
  recorded_ = ScratchMappings(plan);
  *plan.add_steps()->mutable_launch() = launch(recorded_[0].address());
  buffers_.reset();
  KG_RETURN_IF_ERROR(Attach(0));
  KG_RETURN_IF_ERROR(refusal_.status());
  KG_RETURN_IF_ERROR(buffers_->Poison(judge_.device_, 0));
  KG_RETURN_IF_ERROR(judge_.device_.Synchronize());
  Train train;
  for (int i = 0; i < launches; ++i) *train.Add() = plan;
  std::vector<double> times(15);
  for (double& time : times) {
    KG_ASSIGN_OR_RETURN(const PlayResult result, runner_->Play(train, absl::Minutes(1)));
    if (!result.time_us) return absl::InternalError("cannot time the grader's own kernels");
    time = *result.time_us;
  }
  return MedianInterval(times);
}

}  // namespace kernelgate
