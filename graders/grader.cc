#include "graders/grader.h"

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "graders/gates/blame.h"
#include "graders/gates/device_gates.h"
#include "graders/gates/fingerprint.h"
#include "graders/gates/gate_writer.h"
#include "graders/problems/problems.h"
#include "graders/problems/secrets.h"
#include "graders/timing/paired_timing.h"
#include "proto/describe.h"

namespace kernelgate {
namespace {

v1::Grade NewGrade(const Task& task, const Source& source, v1::Environment environment) {
  v1::Grade grade;
  grade.set_task(task.name);
  grade.set_task_version(task.version);
  grade.set_file_name(source.file_name);
  grade.set_language(source.language());
  *grade.mutable_environment() = std::move(environment);
  return grade;
}

// The naive solution, on each route that the source may take.
absl::Status CompileControl(Card& card, const ipc::Target& target, const Task& task,
                            const Source& source, const std::vector<v1::Problem>& problems,
                            Route asked) {
  KG_ASSIGN_OR_RETURN(const auto routes, card.compiler().For(target).RoutesFor(source, asked));
  for (const Route route : routes) {
    KG_ASSIGN_OR_RETURN(
        const Build naive,
        card.CompileFor(target, task, {task.naive_source, "naive.cu"}, problems, {}, route));
    if (naive.finding) return absl::InternalError(naive.finding->message());
  }
  return absl::OkStatus();
}

// Runs gate 1 and closes it. The jobs are the secret problems, those that are only planned, and
// then the timed ones.
absl::StatusOr<Build> CompileAndScore(Card& card, const ipc::Target& target, const Task& task,
                                      const Source& source, const ProblemSet& set, Route route,
                                      GateWriter& writer, v1::Grade& grade) {
  const absl::Time start = absl::Now();
  std::vector<v1::Problem> problems = set.secret;
  problems.insert(problems.end(), set.only_planned.begin(), set.only_planned.end());
  problems.insert(problems.end(), set.timed.begin(), set.timed.end());
  const size_t wanted = problems.size();
  // The fingerprint needs plans that do not depend on which scalars were drawn.
  for (int i = 0; task.definition.scalars_size() > 0 && i < task.definition.timed_cases_size(); ++i)
    problems.push_back(task.TimedProblem(i));

  Build build;
  std::vector<std::string> notes;
  const auto attempt = [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(build, card.CompileFor(target, task, source, problems, {}, route));
    return absl::OkStatus();
  };
  const auto control = [&] { return CompileControl(card, target, task, source, problems, route); };
  KG_ASSIGN_OR_RETURN(const auto blamed, RunOrBlame(attempt, control, notes));
  if (blamed) build.finding = MakeFault(v1::VERDICT_COMPILE_ERROR, *blamed);
  grade.mutable_notes()->Add(notes.begin(), notes.end());
  if (!build.finding) {
    grade.set_code_sha256(
        Fingerprint(build.compilation.code, absl::MakeSpan(build.jobs).last(set.timed.size())));
    build.jobs.resize(wanted);
  }
  writer.CloseCompileGate(build, target, absl::Now() - start);
  return build;
}

CompiledSide SideOf(const Build& build, const ProblemSet& set) {
  return {build.compilation.code, absl::MakeSpan(build.jobs).first(set.secret.size()),
          absl::MakeSpan(build.jobs).last(set.timed.size())};
}

absl::StatusOr<v1::Comparison> CompareWithBase(Card& card, const Task& task, const Source& base,
                                               const CompiledSide& head, const ProblemSet& set,
                                               const GradeOptions& options,
                                               const ProgressCallback& progress,
                                               DeviceGatesResult& gates) {
  KG_RETURN_IF_ERROR(Announce(progress, v1::GATE_TIMING, 1, 1, "compiling the base"));
  v1::Grade unused;
  GateWriter writer(unused);
  KG_ASSIGN_OR_RETURN(const Build build, CompileAndScore(card, card.device().target(), task, base,
                                                         set, options.route, writer, unused));
  if (build.finding) return BaseFailed(options.threshold, build.finding->message());
  return RunPairedTiming(card, task, SideOf(build, set), head, options.threshold, progress, gates);
}

}  // namespace

v1::Grade GradeWithoutSource(const Task& task, const v1::Environment& environment,
                             const std::string& why) {
  v1::Grade grade = NewGrade(task, {}, environment);
  grade.clear_language();
  grade.set_no_code(true);
  Build build;
  build.finding = MakeFault(v1::VERDICT_COMPILE_ERROR, why);
  GateWriter writer(grade);
  writer.CloseCompileGate(build, {}, absl::ZeroDuration());
  return grade;
}

absl::StatusOr<std::unique_ptr<Grader>> Grader::Create(const Installation& installation,
                                                       std::unique_ptr<Device> device,
                                                       CompilerLimits limits,
                                                       BaselineOptions baselines) {
  KG_ASSIGN_OR_RETURN(auto card, Card::Create(installation, std::move(device), limits));
  return std::unique_ptr<Grader>(new Grader(std::move(card), std::move(baselines)));
}

absl::StatusOr<v1::Grade> Grader::Grade(const Task& task, const Source& source,
                                        const ProgressCallback& progress,
                                        const std::string& baseline, Route route, bool thorough,
                                        const std::vector<std::string>& others) {
  return GradeWith(task, source, {baseline, route, thorough, others}, progress);
}

absl::StatusOr<v1::Grade> Grader::GradeWith(const Task& task, const Source& source,
                                            const GradeOptions& options,
                                            const ProgressCallback& progress) {
  absl::StatusOr<v1::Grade> grade = RunGates(task, source, options, progress);
  if (grade.ok() || absl::IsCancelled(grade.status())) return grade;
  KG_RETURN_IF_ERROR(CheckDevice());
  return grade;
}

absl::StatusOr<v1::Grade> Grader::RunGates(const Task& task, const Source& source,
                                           const GradeOptions& options,
                                           const ProgressCallback& progress) {
  const auto& [baseline, route, thorough, others, base, threshold] = options;
  const std::optional<Peaks> peaks = card_->device().peaks();
  // First, so that a baseline that cannot be had wastes no work.
  KG_ASSIGN_OR_RETURN(const BaselineChoice choice,
                      peaks ? baselines_.ChooseForGrade(task, baseline, others) : BaselineChoice());
  v1::Grade grade = NewGrade(task, source, environment());
  GateWriter writer(grade);

  // The timed shapes are recorded on every device, so that a bad launch shows without a GPU too.
  KG_RETURN_IF_ERROR(Announce(progress, v1::GATE_COMPILE, 0, 1, "compiling"));
  KG_ASSIGN_OR_RETURN(const int64_t seed, DrawSecret());
  const ProblemSet set = DrawProblems(task, !card_->device().is_emulator(), seed);
  KG_ASSIGN_OR_RETURN(const Build build, CompileAndScore(*card_, card_->device().target(), task,
                                                         source, set, route, writer, grade));
  if (build.finding) return grade;
  const CompiledSide head = SideOf(build, set);
  const absl::Span<const Job> timed_jobs = head.timed;

  KG_ASSIGN_OR_RETURN(DeviceGatesResult gates, RunDeviceGates(*card_, task, head.code, head.secret,
                                                              timed_jobs, thorough, progress));
  if (gates.measured && base) {
    KG_ASSIGN_OR_RETURN(*grade.mutable_comparison(),
                        CompareWithBase(*card_, task, *base, head, set, options, progress, gates));
    if (!gates.measured) grade.clear_comparison();
  }
  writer.CloseTrialGates(gates);
  if (!gates.measured || !peaks) return grade;

  KG_RETURN_IF_ERROR(Announce(progress, v1::GATE_TIMING, timed_jobs.size(), timed_jobs.size(),
                              "getting the baselines"));
  const absl::Cleanup stop = [this] { card_->StopPyTorch(); };
  const absl::Time asked = absl::Now();
  KG_ASSIGN_OR_RETURN(const GradeBaselines gathered, baselines_.Gather(task, choice));
  *grade.mutable_timing() = SummarizeTiming(task, timed_jobs, *gates.measured, gathered, *peaks);
  grade.mutable_phases()->set_baseline(absl::ToDoubleSeconds(absl::Now() - asked));
  return grade;
}

absl::Status Grader::CheckDevice() { return ProbeOrLose(*card_).status(); }

absl::StatusOr<v1::Grade> Grader::CompileOnly(const Task& task, const Source& source,
                                              const ipc::Target& target, Route route) {
  v1::Environment nowhere;
  nowhere.set_device_kind(v1::DEVICE_KIND_NONE);
  nowhere.set_device("compile-only");
  nowhere.set_architecture(target.architecture());
  nowhere.set_protocol_version(kProtocolVersion);
  v1::Grade grade = NewGrade(task, source, std::move(nowhere));
  GateWriter writer(grade);
  KG_ASSIGN_OR_RETURN(const int64_t seed, DrawSecret());
  KG_ASSIGN_OR_RETURN(const Build build,
                      CompileAndScore(*card_, target, task, source, DrawProblems(task, true, seed),
                                      route, writer, grade));
  if (!build.finding) {
    writer.Skip("not asked for");
    writer.Skip("not asked for");
  }
  return grade;
}

absl::StatusOr<v1::Trial> Grader::Replay(const Task& task, const Source& source,
                                         const v1::Trial& trial, Route route) {
  if (!task.Contains(trial.problem())) {
    return absl::FailedPreconditionError("the trial's problem is not one of this task's");
  }
  if (card_->device().is_emulator() && !IsSmall(task, trial.problem())) {
    return absl::FailedPreconditionError(DescribeShape(trial.problem()) +
                                         " is too large for the emulator; replay it on a GPU");
  }
  KG_ASSIGN_OR_RETURN(const Build build,
                      card_->Compile(task, source, {trial.problem()}, {}, route));
  if (build.finding) {
    return absl::FailedPreconditionError("the source does not pass gate 1 here: " +
                                         Printable(build.finding->message()));
  }
  KG_ASSIGN_OR_RETURN(Card::Session session, card_->Begin(task, build.compilation.code));
  KG_RETURN_IF_ERROR(session->Bind(trial.problem(), build.jobs[0].plan));
  if (trial.sampled_rows() == 0) session->BeThorough();
  KG_ASSIGN_OR_RETURN(v1::Trial replayed,
                      session->RunTrial(trial.seed(), trial.sampled_rows(), trial.sample_seed()));
  session.reset();
  if (replayed.verdict() == v1::VERDICT_PASSED && IsTiny(task, trial.problem())) {
    KG_ASSIGN_OR_RETURN(
        std::optional<v1::Trial> race,
        card_->FindRace(task, build.compilation.code, {{build.jobs[0], trial.seed()}}));
    if (race) replayed = *std::move(race);
  }
  replayed.set_number(trial.number());
  replayed.set_gate(trial.gate());
  return replayed;
}

}  // namespace kernelgate
