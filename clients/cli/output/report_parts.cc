#include "clients/cli/output/report_parts.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace kernelgate::cli {

std::string Indented(absl::string_view text) {
  std::string indented;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n')) {
    absl::StrAppend(&indented, line.empty() ? "" : "  ", line, "\n");
  }
  return indented;
}

std::vector<std::string> Heading(std::vector<std::string> cells, const Style& style) {
  for (std::string& cell : cells) cell = style.Paint(Tone::kFaint, cell);
  return cells;
}

std::string DeviceAndDriver(const v1::Environment& environment) {
  if (environment.driver().empty()) return environment.device();
  return absl::StrCat(environment.device(), " (driver ", environment.driver(), ")");
}

std::string DescribeCards(int cards, const v1::Environment& environment) {
  return (cards > 1 ? absl::StrCat(cards, " × ") : "") + environment.device();
}

std::string FormatBaselineTime(const v1::Estimate& time, bool uncaptured) {
  return FormatMicroseconds(time.median_us()) + (uncaptured ? "*" : "");
}

}  // namespace kernelgate::cli
