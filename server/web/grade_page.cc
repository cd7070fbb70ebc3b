// A grade, with its gates, times and trials.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "proto/baseline_names.h"
#include "proto/describe.h"
#include "proto/wording.h"
#include "server/web/axis.h"
#include "server/web/pages.h"

namespace kernelgate::web {
namespace {

// For the style sheet.
const char* ToneOf(v1::Verdict verdict) {
  if (verdict == v1::VERDICT_PASSED) return "good";
  return verdict == v1::VERDICT_UNSUPPORTED ? "faint" : "bad";
}

Rows GateRows(const v1::Grade& grade) {
  Rows rows;
  for (const v1::GateResult& gate : grade.gates()) {
    const bool passed = gate.state() == v1::GateResult::STATE_PASSED;
    const bool failed = gate.state() == v1::GateResult::STATE_FAILED;
    rows.emplace_back(
        Fields{{"name", EnumLabel(v1::Gate_Name(gate.gate()))},
               {"state", passed   ? "passed"
                         : failed ? "failed"
                                  : "skipped"},
               {"tone", passed   ? "good"
                        : failed ? "bad"
                                 : "faint"},
               {"seconds", passed || failed ? absl::StrFormat("%.2f s", gate.seconds()) : ""},
               {"summary", gate.summary()}});
  }
  return rows;
}

// With a dot for each of the case's trials.
View CaseView(const v1::Grade& grade, const v1::CaseTiming& one) {
  const std::string problem = DescribeProblem(one.problem());
  std::vector<double> times = {one.time().low_us(), one.time().high_us()};
  for (const v1::Trial& trial : grade.trials()) {
    if (trial.gate() == v1::GATE_TIMING && trial.has_time_us() &&
        DescribeProblem(trial.problem()) == problem) {
      times.push_back(trial.time_us());
    }
  }
  const auto [least, most] = std::minmax_element(times.begin(), times.end());
  const Axis axis = Axis::Linear(*least, *most);
  Rows dots;
  for (size_t i = 2; i < times.size(); ++i) {
    // At several heights, so that equal times do not hide each other.
    dots.emplace_back(Fields{{"x", axis.Place(times[i])}, {"y", absl::StrCat(9 + i * 7 % 23)}});
  }
  return Fields{{"problem", problem},
                {"time", FormatMicroseconds(one.time().median_us())},
                {"spread", DescribeSpread(one.time())},
                {"speedup", absl::StrFormat("%.2f×%s%s", one.speedup(),
                                            one.baseline().empty() ? "" : " ", one.baseline())},
                {"share", DescribeShare(one.floor_share())},
                {"median", axis.Place(one.time().median_us())},
                {"low", axis.Place(one.time().low_us())},
                {"high", axis.Place(one.time().high_us())},
                {"dots", dots},
                {"ticks", axis.Ticks()}};
}

View TimingView(const v1::Grade& grade) {
  if (!grade.has_timing()) return View(false);
  const v1::Timing& timing = grade.timing();
  Rows cases;
  for (const v1::CaseTiming& one : timing.cases()) cases.push_back(CaseView(grade, one));
  return Fields{{"time", FormatMicroseconds(timing.time().median_us())},
                {"spread", DescribeSpread(timing.time())},
                {"speedup", absl::StrFormat("%.2f×", timing.speedup())},
                {"baseline", DescribeBaseline(timing.baseline())},
                {"share", DescribeShare(timing.floor_share())},
                {"method", timing.method()},
                {"cases", cases}};
}

Rows StepRows(const v1::Grade& grade) {
  Rows rows;
  for (const v1::StepTime& step : LongestCase(grade.timing()).steps()) {
    const char* kind = step.kind() == v1::StepTime::KIND_OWN_KERNEL     ? "own kernel"
                       : step.kind() == v1::StepTime::KIND_LIBRARY_CALL ? "library call"
                                                                        : "fill or copy";
    rows.emplace_back(Fields{{"name", grade.redacted() ? "private" : step.name()},
                             {"kind", kind},
                             {"calls", absl::StrCat(step.calls())},
                             {"time", FormatMicroseconds(step.time_us())},
                             {"share", DescribeShare(step.share())}});
  }
  return rows;
}

Rows TrialRows(const v1::Grade& grade) {
  Rows rows;
  for (const v1::Trial& trial : grade.trials()) {
    rows.emplace_back(
        Fields{{"number", absl::StrCat(trial.number())},
               {"gate", absl::StrCat(trial.gate())},
               {"problem", DescribeProblem(trial.problem())},
               {"seed", grade.redacted() ? "private" : absl::StrCat(trial.seed())},
               {"checked", WithCommas(trial.checked_elements())},
               {"error", DescribeErrorSize(trial.max_error())},
               {"time", trial.has_time_us() ? FormatMicroseconds(trial.time_us()) : ""},
               {"verdict", DescribeVerdict(trial.verdict())},
               {"tone", ToneOf(trial.verdict())}});
  }
  return rows;
}

}  // namespace

absl::StatusOr<Fields> GradePage(const PageRequest& page_request) {
  KG_ASSIGN_OR_RETURN(const int64_t id, SubjectAsNumber(page_request));
  v1::GetGradeRequest request;
  request.set_id(id);
  KG_ASSIGN_OR_RETURN(const v1::Grade grade, page_request.Call(&GraderStub::GetGrade, request));
  v1::Entrant entrant;
  entrant.set_owner(grade.owner());
  entrant.set_model(grade.model());
  Rows notes;
  for (const std::string& sentence : DescribeModuleGrade(grade)) notes.emplace_back(sentence);
  for (const std::string& note : grade.notes()) notes.emplace_back(note);
  if (grade.has_comparison()) notes.emplace_back(DescribeComparison(grade.comparison()));
  if (grade.pruned_trials() > 0)
    notes.emplace_back(absl::StrCat(grade.pruned_trials(), " trials have been pruned"));
  if (grade.redacted())
    notes.emplace_back("The source, seeds and messages are private to the owner");
  const absl::StatusOr<View> source = SourceView(page_request, id);
  if (!absl::IsPermissionDenied(source.status())) KG_RETURN_IF_ERROR(source.status());
  const v1::Environment& environment = grade.environment();
  return Fields{{"title", absl::StrCat("Grade ", id)},
                {"verdict", DescribeVerdict(grade.verdict())},
                {"tone", ToneOf(grade.verdict())},
                {"task", grade.task()},
                {"board", TaskPath(grade.task())},
                {"entrant", EntrantView(entrant)},
                {"run", IfAny(grade.run())},
                {"file", IfAny(grade.file_name())},
                {"when", DescribeInstant(grade.create_time())},
                {"device", environment.device()},
                {"compiler", environment.compiler()},
                {"protocol", absl::StrCat(environment.protocol_version())},
                {"confirms", IfAny(grade.confirms() == 0 ? "" : absl::StrCat(grade.confirms()))},
                {"gates", GateRows(grade)},
                {"message", IfAny(grade.message())},
                {"diagnostics", IfAny(grade.diagnostics())},
                {"output", IfAny(grade.output())},
                {"notes", notes},
                {"timing", TimingView(grade)},
                {"longest", DescribeShape(LongestCase(grade.timing()).problem())},
                {"steps", IfAny(StepRows(grade))},
                {"source", source.value_or(View(false))},
                {"trials", IfAny(TrialRows(grade))}};
}

}  // namespace kernelgate::web
