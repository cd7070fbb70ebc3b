#include "graders/scorecard.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "graders/kernel_report.h"
#include "graders/summary.h"
#include "proto/describe.h"

namespace kernelgate {

Scorecard::Scorecard(v1::Grade& grade) : grade_(grade) {
  grade_.set_verdict(v1::VERDICT_PASSED);
  for (const v1::Gate gate : {v1::GATE_COMPILE, v1::GATE_CORRECTNESS, v1::GATE_TIMING}) {
    grade_.add_gates()->set_gate(gate);
    grade_.mutable_gates()->rbegin()->set_state(v1::GateResult::STATE_SKIPPED);
  }
}

void Scorecard::Close(v1::GateResult::State state, std::string summary, absl::Duration time) {
  v1::GateResult& result = *grade_.mutable_gates(next_++);
  result.set_state(state);
  result.set_summary(std::move(summary));
  result.set_seconds(absl::ToDoubleSeconds(time));
}

void Scorecard::Skip(std::string summary) {
  Close(v1::GateResult::STATE_SKIPPED, std::move(summary), absl::ZeroDuration());
}

void Scorecard::Fail(v1::Verdict verdict, absl::string_view message, std::string summary,
                     absl::Duration time) {
  grade_.set_verdict(verdict);
  grade_.set_message(Printable(message, 4096));
  const bool decided = verdict != v1::VERDICT_UNSUPPORTED;
  Close(decided ? v1::GateResult::STATE_FAILED : v1::GateResult::STATE_SKIPPED, std::move(summary),
        time);
}

void Scorecard::CloseCompileGate(const Build& build, const worker::Target& target,
                                 absl::Duration time) {
  const Compilation& compiled = build.compilation;
  v1::Environment& environment = *grade_.mutable_environment();
  if (!compiled.route.empty()) environment.set_compile_route(compiled.route);
  if (!compiled.compiler.empty()) environment.set_compiler(compiled.compiler);
  grade_.set_diagnostics(compiled.diagnostics);
  if (build.finding) {
    Fail(build.finding->verdict(), build.finding->message(), "", time);
    return;
  }
  for (v1::KernelReport& kernel : ReportKernels(build, target))
    *grade_.add_kernels() = std::move(kernel);
  Close(v1::GateResult::STATE_PASSED,
        absl::StrCat(compiled.compiler, " for ", target.architecture(), ", ", build.jobs.size(),
                     " launch plans"),
        time);
}

bool Scorecard::CloseTrialGate(v1::Gate gate, bool passed, absl::Duration time) {
  if (passed) {
    Close(v1::GateResult::STATE_PASSED, SummarizeTrials(grade_.trials(), gate), time);
  } else {
    const v1::Trial& trial = *grade_.trials().rbegin();
    Fail(trial.verdict(), DescribeFailure(trial), absl::StrCat("stopped at trial ", trial.number()),
         time);
  }
  return passed;
}

void Scorecard::CloseTrialGates(const Examination& examination) {
  *grade_.mutable_trials() = examination.trials;
  grade_.set_output(examination.output);
  grade_.mutable_phases()->set_device_wait(absl::ToDoubleSeconds(examination.device_wait));
  grade_.mutable_phases()->set_device(absl::ToDoubleSeconds(examination.device_time));
  grade_.mutable_notes()->Add(examination.notes.begin(), examination.notes.end());
  v1::Coverage& coverage = *grade_.mutable_coverage();
  coverage.set_thorough(examination.thorough);
  for (const v1::Trial& trial : examination.trials) {
    coverage.set_checked_elements(coverage.checked_elements() + trial.checked_elements());
    coverage.set_output_elements(coverage.output_elements() + trial.output_elements());
  }

  if (!CloseTrialGate(v1::GATE_CORRECTNESS, examination.correct, examination.correctness_time))
    return;
  const bool timed = std::any_of(examination.trials.begin(), examination.trials.end(),
                                 [](const auto& trial) { return trial.gate() == v1::GATE_TIMING; });
  if (!timed) return Skip("needs a GPU");
  CloseTrialGate(v1::GATE_TIMING, examination.measured.has_value(), examination.timing_time);
  if (!examination.measured) return;
  for (const Measurement& one : *examination.measured) {
    grade_.mutable_notes()->Add(one.notes.begin(), one.notes.end());
    coverage.set_escape_probability(
        std::max(coverage.escape_probability(), one.escape_probability));
  }
}

}  // namespace kernelgate
