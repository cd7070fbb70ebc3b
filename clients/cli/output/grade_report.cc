#include "clients/cli/output/grade_report.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "clients/cli/output/report_parts.h"
#include "proto/baseline_names.h"
#include "proto/describe.h"
#include "proto/wording.h"

namespace kernelgate::cli {
namespace {

using Table = std::vector<std::vector<std::string>>;

Tone ToneOf(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_PASSED) return Tone::kGood;
  return verdict == v1::VERDICT_UNSUPPORTED ? Tone::kNote : Tone::kBad;
}

std::string Gates(const v1::Grade& grade, const Style& style) {
  Table table;
  for (const v1::GateResult& gate : grade.gates()) {
    const bool skipped = gate.state() == v1::GateResult::STATE_SKIPPED;
    const bool passed = gate.state() == v1::GateResult::STATE_PASSED;
    const std::string name = EnumLabel(v1::Gate_Name(gate.gate()));
    table.push_back(
        {style.Mark(skipped  ? Tone::kFaint
                    : passed ? Tone::kGood
                             : Tone::kBad) +
             " " + name,
         skipped ? "" : style.Paint(Tone::kFaint, absl::StrFormat("%.2f s", gate.seconds())),
         gate.summary()});
  }
  return Tabulate(table, "lrl");
}

std::string Times(double speedup) {
  return absl::StrFormat("%.*f×", speedup < 10 ? 2 : 1, speedup);
}

std::string Percent(double share) {
  return absl::StrFormat("%.*f%%", share < 0.1 ? 1 : 0, 100 * share);
}

std::string Cases(const v1::Timing& timing, const Style& style) {
  const bool one_distribution =
      std::all_of(timing.cases().begin(), timing.cases().end(), [&timing](const auto& one) {
        return one.problem().distribution() == timing.cases(0).problem().distribution();
      });
  const bool by_case = timing.baseline() == kFastest;
  Table table = {
      Heading({"case", "median", "95%", timing.baseline(), "speedup", "floor", "share"}, style)};
  if (by_case) table[0].push_back(style.Paint(Tone::kFaint, "fastest is"));
  for (const v1::CaseTiming& one : timing.cases()) {
    table.push_back({DescribeShape(one.problem()) +
                         (one_distribution ? "" : " " + one.problem().distribution()),
                     style.Paint(Tone::kBold, FormatMicroseconds(one.time().median_us())),
                     DescribeSpread(one.time()),
                     FormatBaselineTime(one.baseline_time(), one.baseline_uncaptured()),
                     Times(one.speedup()), FormatMicroseconds(one.floor_us()),
                     Percent(one.floor_share())});
    if (by_case) table.back().push_back(one.baseline());
  }
  const bool uncaptured = std::any_of(timing.cases().begin(), timing.cases().end(),
                                      [](const auto& one) { return one.baseline_uncaptured(); });
  return Tabulate(table, by_case ? "lrrrrrrl" : "lrrrrrr") +
         (uncaptured ? Indented(kUncapturedNote) : "") +
         (timing.baseline_note().empty() ? "" : Indented(timing.baseline_note()));
}

std::string Kernels(const v1::Grade& grade, const Style& style) {
  constexpr size_t kNameWidth = 36;
  Table table = {
      Heading({"kernel", "threads", "registers", "shared", "spills", "occupancy"}, style)};
  for (const v1::KernelReport& kernel : grade.kernels()) {
    const std::string& name = kernel.name();
    table.push_back(
        {Printable(name.size() > kNameWidth ? name.substr(0, kNameWidth - 1) + "…" : name),
         absl::StrCat(kernel.threads_per_block()), absl::StrCat(kernel.registers()),
         WithCommas(int64_t{kernel.static_shared_bytes()} + kernel.dynamic_shared_bytes()) + " B",
         WithCommas(kernel.spill_bytes()) + " B", Percent(kernel.occupancy())});
  }
  return Tabulate(table, "lrrrrr");
}

// Of the longest case.
std::string Steps(const v1::CaseTiming& longest, const Style& style) {
  constexpr size_t kMostRows = 10;
  Table table = {Heading(
      {"step at " + DescribeShape(longest.problem()), "calls", "time", "share", ""}, style)};
  for (const v1::StepTime& step : longest.steps()) {
    if (table.size() > kMostRows) break;
    table.push_back({Printable(step.name()), absl::StrCat(step.calls()),
                     FormatMicroseconds(step.time_us()), Percent(step.share()),
                     step.kind() == v1::StepTime::KIND_LIBRARY_CALL ? "library" : ""});
  }
  return Tabulate(table, "lrrrl");
}

std::string AgainstBase(const v1::Comparison& comparison, const Style& style) {
  Table table = {Heading({"case", "base", "now", "change in time (95%)"}, style)};
  for (const v1::Comparison::Case& one : comparison.cases()) {
    table.push_back({DescribeShape(one.problem()), FormatMicroseconds(one.base_us()),
                     FormatMicroseconds(one.head_us()), DescribeChange(one.ratio())});
  }
  return (comparison.cases().empty() ? "" : Tabulate(table, "lrrr")) +
         Indented(absl::StrCat(DescribeComparison(comparison), "\n", comparison.base_message()));
}

// What a reader must know to trust the time.
std::string Remarks(const v1::Grade& grade) {
  std::string text;
  for (const std::string& sentence : DescribeModuleGrade(grade)) {
    absl::StrAppend(&text, sentence, "\n");
  }
  const v1::Coverage& coverage = grade.coverage();
  if (coverage.escape_probability() > 0) {
    absl::StrAppendFormat(&text,
                          "Rows were sampled. Being wrong on 1%% of them passes with "
                          "probability %.1g; --thorough checks all.\n",
                          coverage.escape_probability());
  }
  for (const v1::CaseTiming& one : grade.timing().cases()) {
    if (one.configuration().empty()) continue;
    absl::StrAppend(&text, "Fastest at ", DescribeShape(one.problem()), ": ", one.configuration(),
                    "\n");
  }
  if (grade.timing().repeat()) {
    absl::StrAppend(&text, "This code has been graded before, and its first time stands: ",
                    FormatMicroseconds(grade.timing().standing_time().median_us()), "\n");
  }
  if (grade.reused()) text += "This is an earlier request's grade; --fresh makes a new one.\n";
  for (const std::string& note : grade.notes()) absl::StrAppend(&text, "Note: ", note, "\n");
  if (grade.redacted()) text += "Seeds and messages are left out; they are private to the owner.\n";
  return text.empty() ? "" : Indented(text) + "\n";
}

bool IsCompileOnly(const v1::Grade& grade) {
  return grade.environment().device_kind() == v1::DEVICE_KIND_NONE;
}

bool EndsInFailedTrial(const v1::Grade& grade) {
  return !grade.trials().empty() && grade.trials().rbegin()->verdict() != v1::VERDICT_PASSED;
}

std::string Outcome(const v1::Grade& grade, const Style& style) {
  std::string text = style.Paint(ToneOf(grade.verdict()), DescribeVerdict(grade.verdict()));
  const v1::Timing& timing = grade.timing();
  if (grade.has_timing() && grade.verdict() == v1::VERDICT_PASSED) {
    return absl::StrCat(text, "  ", FormatMicroseconds(timing.time().median_us()), " ",
                        DescribeSpread(timing.time()), ", ", Times(timing.speedup()),
                        " the speed of ", DescribeBaseline(timing.baseline()), ", ",
                        Percent(timing.floor_share()), " floor share (geometric means)\n");
  }
  if (grade.redacted() && grade.verdict() != v1::VERDICT_PASSED) return text + "\n";
  if (grade.message().empty()) {
    if (IsCompileOnly(grade)) return text + "  compile-only: no kernel ran\n";
    return absl::StrCat(text, "  on ", grade.fixed_shapes() ? "the task's" : "small",
                        " shapes, not timed\n");
  }
  if (!EndsInFailedTrial(grade)) return absl::StrCat(text, "  ", grade.message(), "\n");
  const v1::Trial& trial = *grade.trials().rbegin();
  return absl::StrCat(text, "  at ", DescribeProblem(trial.problem()), "\n",
                      Indented(trial.message()));
}

std::string Result(const v1::Trial& trial, const Style& style) {
  std::string text = style.Paint(ToneOf(trial.verdict()), DescribeVerdict(trial.verdict()));
  if (trial.verdict() != v1::VERDICT_PASSED) return absl::StrCat(text, "  ", trial.message());
  absl::StrAppendFormat(&text, "  largest error %.2f noise scales", trial.max_error());
  return trial.has_time_us() ? text + ", " + FormatMicroseconds(trial.time_us()) : text;
}

}  // namespace

std::string FormatGrade(const v1::Grade& grade, const Style& style) {
  std::string text =
      absl::StrCat(style.Paint(Tone::kBold, grade.task()), " · ", grade.file_name(), " · ",
                   DeviceAndDriver(grade.environment()), "\n\n", Gates(grade, style), "\n");
  if (!grade.diagnostics().empty()) absl::StrAppend(&text, Indented(grade.diagnostics()), "\n");
  if (!grade.output().empty()) {
    absl::StrAppend(&text, style.Paint(Tone::kFaint, "  The kernels printed:"), "\n",
                    Indented(grade.output()), "\n");
  }
  if (!grade.kernels().empty()) absl::StrAppend(&text, Kernels(grade, style), "\n");
  if (grade.has_timing()) absl::StrAppend(&text, Cases(grade.timing(), style), "\n");
  if (const v1::CaseTiming& longest = LongestCase(grade.timing()); longest.steps_size() > 1) {
    absl::StrAppend(&text, Steps(longest, style), "\n");
  }
  if (grade.has_comparison()) absl::StrAppend(&text, AgainstBase(grade.comparison(), style), "\n");
  text += Remarks(grade);
  std::string footer = IsCompileOnly(grade)
                           ? absl::StrFormat("%.2f s, not stored", grade.seconds())
                           : absl::StrFormat("grade %d in %.2f s", grade.id(), grade.seconds());
  if (!grade.owner().empty()) absl::StrAppend(&footer, " · by ", Printable(grade.owner()));
  if (grade.pruned_trials() > 0)
    absl::StrAppend(&footer, " · ", grade.pruned_trials(), " trials pruned");
  if (EndsInFailedTrial(grade) && !grade.redacted()) {
    absl::StrAppend(&footer, " · `kernelgate replay ", grade.id(), "` runs seed ",
                    grade.trials().rbegin()->seed(), " again");
  }
  return absl::StrCat(text, Outcome(grade, style), style.Paint(Tone::kFaint, footer), "\n");
}

std::string FormatTrials(const v1::Grade& grade, const Style& style) {
  Table table = {Heading(
      {"trial", "gate", "problem", "seed", "launches", "checked", "max z", "rms z", "time", ""},
      style)};
  for (const v1::Trial& trial : grade.trials()) {
    const bool passed = trial.verdict() == v1::VERDICT_PASSED;
    table.push_back(
        {absl::StrCat(trial.number()), absl::StrCat(trial.gate()), DescribeProblem(trial.problem()),
         grade.redacted() ? "-" : absl::StrCat(trial.seed()),
         absl::StrCat(std::max(trial.launches(), 1)), WithCommas(trial.checked_elements()),
         DescribeErrorSize(trial.max_error()), DescribeErrorSize(trial.rms_error()),
         trial.has_time_us() ? FormatMicroseconds(trial.time_us()) : "-",
         passed ? "" : style.Paint(ToneOf(trial.verdict()), DescribeVerdict(trial.verdict()))});
  }
  return Tabulate(table, "rrlrrrrrrl");
}

std::string FormatReplay(const v1::ReplayTrialResponse& replay, const Style& style) {
  const v1::Trial& trial = replay.original();
  return absl::StrCat(
      "trial ", trial.number(), " · ", DescribeProblem(trial.problem()), " · seed ", trial.seed(),
      "\n\nstored, on ", DeviceAndDriver(replay.original_environment()), "\n",
      Indented(Result(trial, style)), "now, on ", DeviceAndDriver(replay.environment()), "\n",
      Indented(Result(replay.replayed(), style)));
}

}  // namespace kernelgate::cli
