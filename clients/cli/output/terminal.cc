#include "clients/cli/output/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace kernelgate::cli {
namespace {

constexpr char kEraseLine[] = "\r\033[K";

bool IsTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && absl::NullSafeStringView(std::getenv("TERM")) != "dumb";
}

// In characters, without colour codes.
size_t Width(absl::string_view text) {
  size_t width = 0;
  bool in_code = false;
  for (const char c : text) {
    in_code |= c == '\033';
    if (!in_code && (c & 0xc0) != 0x80) ++width;
    in_code &= c != 'm';
  }
  return width;
}

}  // namespace

Style Style::For(std::FILE* stream) {
  return Style(IsTerminal(stream) && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty());
}

std::string Style::Paint(Tone tone, absl::string_view text) const {
  constexpr const char* kCodes[] = {"1;32", "1;31", "1;33", "2", "1"};
  if (!colour_ || text.empty()) return std::string(text);
  return absl::StrCat("\033[", kCodes[static_cast<int>(tone)], "m", text, "\033[0m");
}

std::string Style::Mark(Tone tone) const {
  return Paint(tone, tone == Tone::kGood ? "✓" : tone == Tone::kBad ? "✗" : "-");
}

std::string Tabulate(const std::vector<std::vector<std::string>>& rows, absl::string_view alignment,
                     absl::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - Width(row[i]), ' ');
      absl::StrAppend(&line, alignment[i] == 'r' ? padding + row[i] : row[i] + padding, "  ");
    }
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

ProgressLine::ProgressLine() : visible_(IsTerminal(stderr)) {}

ProgressLine::~ProgressLine() {
  if (visible_) std::fputs(kEraseLine, stderr);
}

void ProgressLine::Show(double fraction, absl::string_view text) const {
  constexpr int kCells = 18;
  if (!visible_) return;
  std::string line = absl::StrCat(kEraseLine, "  ");
  for (int cell = 0; cell < kCells; ++cell) line += cell < fraction * kCells ? "█" : "░";
  absl::StrAppend(&line, " ", text);
  std::fputs(line.c_str(), stderr);
}

}  // namespace kernelgate::cli
