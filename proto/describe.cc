#include "proto/describe.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/text.h"

namespace kernelgate {

std::string DescribeShape(const v1::Problem& problem) {
  if (problem.dimensions().empty() && !problem.distribution().empty()) return "the task's shapes";
  return absl::StrJoin(problem.dimensions(), " ", [](std::string* text, const auto& dimension) {
    absl::StrAppend(text, dimension.name(), "=", dimension.size());
  });
}

std::string DescribeProblem(const v1::Problem& problem) {
  std::string text = DescribeShape(problem);
  for (const auto& scalar : problem.scalars()) {
    absl::StrAppend(&text, " ", scalar.name(), "=", scalar.value());
  }
  return absl::StrCat(text, ", ", problem.distribution(), " inputs");
}

std::string DescribeVerdict(v1::Verdict verdict) {
  return absl::StrReplaceAll(v1::Verdict_Name(verdict), {{"VERDICT_", ""}, {"_", " "}});
}

std::string EnumLabel(const std::string& name) {
  return absl::AsciiStrToLower(name.substr(name.find('_') + 1));
}

std::string DescribePriority(v1::Priority priority) {
  return EnumLabel(v1::Priority_Name(priority));
}

const v1::CaseTiming& LongestCase(const v1::Timing& timing) {
  const v1::CaseTiming* longest = &v1::CaseTiming::default_instance();
  for (const v1::CaseTiming& one : timing.cases()) {
    if (one.time().median_us() >= longest->time().median_us()) longest = &one;
  }
  return *longest;
}

std::string DescribeStep(const v1::StepTime& step) {
  return absl::StrFormat("%s%s: %s%s, %.0f%%", step.name(),
                         step.kind() == v1::StepTime::KIND_LIBRARY_CALL ? " (library)" : "",
                         FormatMicroseconds(step.time_us()),
                         step.calls() > 1 ? absl::StrCat(" in ", step.calls(), " calls") : "",
                         100 * step.share());
}

std::string DescribeFailure(const v1::Trial& trial) {
  return absl::StrCat("at ", DescribeProblem(trial.problem()), ": ", trial.message());
}

}  // namespace kernelgate
