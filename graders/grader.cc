#include "graders/grader.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "graders/kernel_report.h"
#include "graders/problems.h"
#include "graders/secrets.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxOutputBytes = 4096;

// Writes the gates' results into a grade, in order. A gate that is never reached stays skipped.
class Scorecard {
 public:
  explicit Scorecard(v1::Grade& grade) : grade_(grade) {
    grade_.set_verdict(v1::VERDICT_PASSED);
    for (const v1::Gate gate : {v1::GATE_COMPILE, v1::GATE_CORRECTNESS, v1::GATE_TIMING}) {
      grade_.add_gates()->set_gate(gate);
      grade_.mutable_gates()->rbegin()->set_state(v1::GateResult::STATE_SKIPPED);
    }
  }

  void RestartClock() { start_ = absl::Now(); }
  void Pass(std::string summary) { Close(v1::GateResult::STATE_PASSED, std::move(summary)); }
  void Skip(std::string summary) { Close(v1::GateResult::STATE_SKIPPED, std::move(summary)); }

  void Fail(v1::Verdict verdict, absl::string_view message, std::string summary) {
    grade_.set_verdict(verdict);
    grade_.set_message(Printable(message, 4096));
    const bool decided = verdict != v1::VERDICT_UNSUPPORTED;
    Close(decided ? v1::GateResult::STATE_FAILED : v1::GateResult::STATE_SKIPPED,
          std::move(summary));
  }

  // Returns whether it passed.
  bool CloseCompileGate(const Build& build, const worker::Target& target) {
    const Compilation& compiled = build.compilation;
    v1::Environment& environment = *grade_.mutable_environment();
    environment.set_compile_route(compiled.route);
    if (!compiled.compiler.empty()) environment.set_compiler(compiled.compiler);
    grade_.set_diagnostics(compiled.diagnostics);
    if (build.finding) {
      Fail(build.finding->verdict(), build.finding->message(), "");
      return false;
    }
    for (v1::KernelReport& kernel : ReportKernels(build, target))
      *grade_.add_kernels() = std::move(kernel);
    Pass(absl::StrCat(compiled.compiler, " for ", target.architecture(), ", ", build.jobs.size(),
                      " launch plans"));
    return true;
  }

  void FailByLastTrial() {
    const v1::Trial& trial = *grade_.trials().rbegin();
    Fail(trial.verdict(), DescribeFailure(trial),
         absl::StrCat("stopped at trial ", trial.number()));
  }

 private:
  void Close(v1::GateResult::State state, std::string summary) {
    v1::GateResult& result = *grade_.mutable_gates(next_++);
    result.set_state(state);
    result.set_summary(std::move(summary));
    result.set_seconds(absl::ToDoubleSeconds(absl::Now() - start_));
    RestartClock();
  }

  v1::Grade& grade_;
  int next_ = 0;
  absl::Time start_ = absl::Now();
};

v1::Grade NewGrade(const Task& task, const Source& source, v1::Environment environment) {
  v1::Grade grade;
  grade.set_task(task.name);
  grade.set_task_version(task.version);
  grade.set_file_name(source.file_name);
  grade.set_language(source.language());
  *grade.mutable_environment() = std::move(environment);
  return grade;
}

std::vector<v1::Problem> SecretThenTimed(const ProblemSet& set) {
  std::vector<v1::Problem> problems = set.secret;
  problems.insert(problems.end(), set.timed.begin(), set.timed.end());
  return problems;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Grader>> Grader::Create(const Installation& installation,
                                                       std::unique_ptr<Device> device,
                                                       CompilerLimits limits,
                                                       BaselineOptions baselines) {
  KG_ASSIGN_OR_RETURN(auto rig, Rig::Create(installation, std::move(device), limits));
  return std::unique_ptr<Grader>(new Grader(std::move(rig), std::move(baselines)));
}

absl::StatusOr<v1::Grade> Grader::Grade(const Task& task, const Source& source,
                                        const ProgressCallback& progress,
                                        const std::string& baseline, Route route,
                                        bool /*thorough*/) {
  const std::optional<Peaks> peaks = rig_->device().peaks();
  // First, so that a baseline that cannot be had wastes no work.
  KG_ASSIGN_OR_RETURN(const v1::Baseline::Key key,
                      peaks ? baselines_.Choose(task, baseline) : v1::Baseline::Key());
  v1::Grade grade = NewGrade(task, source, environment());
  Scorecard card(grade);

  // The timed shapes are recorded on every device, so that a bad launch shows without a GPU too.
  KG_RETURN_IF_ERROR(Announce(progress, v1::GATE_COMPILE, 0, 1, "compiling"));
  KG_ASSIGN_OR_RETURN(const int64_t seed, DrawSecret());
  const ProblemSet set = DrawProblems(task, !rig_->device().is_emulator(), seed);
  KG_ASSIGN_OR_RETURN(const Build build,
                      rig_->Compile(task, source, SecretThenTimed(set), {}, route));
  if (!card.CloseCompileGate(build, rig_->device().target())) return grade;
  const auto secret_jobs = absl::MakeSpan(build.jobs).first(set.secret.size());
  const auto timed_jobs = absl::MakeSpan(build.jobs).last(set.timed.size());

  KG_RETURN_IF_ERROR(Announce(progress, v1::GATE_CORRECTNESS, 0, 1, "waiting for the device"));
  KG_ASSIGN_OR_RETURN(auto session, rig_->Begin(task, build.compilation.code));
  card.RestartClock();
  Trials& trials = *grade.mutable_trials();
  KG_ASSIGN_OR_RETURN(const bool correct,
                      RunCorrectnessGate(*session, secret_jobs, progress, trials));
  grade.set_output(Printable(session->Output(), kMaxOutputBytes));
  if (!correct) {
    card.FailByLastTrial();
    return grade;
  }
  card.Pass(SummarizeTrials(trials, v1::GATE_CORRECTNESS));

  if (!peaks) {
    card.Skip("needs a GPU");
    return grade;
  }
  KG_ASSIGN_OR_RETURN(const auto measured, RunTimingGate(*session, timed_jobs, progress, trials));
  grade.set_output(Printable(session->Output(), kMaxOutputBytes));
  session.reset();
  if (!measured) {
    card.FailByLastTrial();
    return grade;
  }
  card.Pass(SummarizeTrials(trials, v1::GATE_TIMING));
  KG_RETURN_IF_ERROR(Announce(progress, v1::GATE_TIMING, timed_jobs.size(), timed_jobs.size(),
                              "getting the baseline, " + key.name()));
  std::string note;
  const absl::StatusOr<v1::Baseline> stored =
      baseline.empty() ? baselines_.GetOrNaive(task, key, note) : baselines_.Get(task, key);
  rig_->StopPyTorch();
  KG_RETURN_IF_ERROR(stored.status());
  *grade.mutable_timing() =
      SummarizeTiming(task, timed_jobs, *measured, Baseline::From(*stored), *peaks);
  grade.mutable_timing()->set_baseline_note(note);
  return grade;
}

absl::Status Grader::CheckDevice() { return absl::OkStatus(); }

absl::StatusOr<v1::Grade> Grader::CompileOnly(const Task& task, const Source& source,
                                              const worker::Target& target, Route route) {
  v1::Environment nowhere;
  nowhere.set_device_kind(v1::DEVICE_KIND_NONE);
  nowhere.set_device("compile-only");
  nowhere.set_architecture(target.architecture());
  nowhere.set_protocol_version(kProtocolVersion);
  v1::Grade grade = NewGrade(task, source, std::move(nowhere));
  Scorecard card(grade);
  KG_ASSIGN_OR_RETURN(const int64_t seed, DrawSecret());
  KG_ASSIGN_OR_RETURN(const Build build,
                      rig_->CompileFor(target, task, source,
                                       SecretThenTimed(DrawProblems(task, true, seed)), {}, route));
  if (card.CloseCompileGate(build, target)) {
    card.Skip("not asked for");
    card.Skip("not asked for");
  }
  return grade;
}

absl::StatusOr<v1::Trial> Grader::Replay(const Task& task, const Source& source,
                                         const v1::Trial& trial, Route route) {
  if (!task.Contains(trial.problem())) {
    return absl::FailedPreconditionError("the trial's problem is not one of this task's");
  }
  if (rig_->device().is_emulator() && !IsSmall(task, trial.problem())) {
    return absl::FailedPreconditionError(DescribeShape(trial.problem()) +
                                         " is too large for the emulator; replay it on a GPU");
  }
  KG_ASSIGN_OR_RETURN(const Build build, rig_->Compile(task, source, {trial.problem()}, {}, route));
  if (build.finding) {
    return absl::FailedPreconditionError("the source does not pass gate 1 here: " +
                                         Printable(build.finding->message()));
  }
  KG_ASSIGN_OR_RETURN(const auto session, rig_->Begin(task, build.compilation.code));
  KG_RETURN_IF_ERROR(session->Bind(trial.problem(), build.jobs[0].plan));
  KG_ASSIGN_OR_RETURN(v1::Trial replayed, session->RunTrial(trial.seed(), trial.sampled_rows()));
  replayed.set_number(trial.number());
  replayed.set_gate(trial.gate());
  return replayed;
}

}  // namespace kernelgate
