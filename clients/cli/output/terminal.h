// Colour, tables and a progress line.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_TERMINAL_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_TERMINAL_H_

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kernelgate::cli {

enum class Tone { kGood, kBad, kNote, kFaint, kBold };

class Style {
 public:
  // Colour only on a terminal, and not with NO_COLOR.
  static Style For(std::FILE* stream);
  explicit Style(bool colour) : colour_(colour) {}

  std::string Paint(Tone tone, absl::string_view text) const;
  // A tick, a cross or a dash.
  std::string Mark(Tone tone) const;

 private:
  bool colour_;
};

// Lines of aligned cells. `alignment` has an 'l' or an 'r' for each column.
std::string Tabulate(const std::vector<std::vector<std::string>>& rows, absl::string_view alignment,
                     absl::string_view indent = "  ");

// A line on standard error that is rewritten in place, and erased at the end. Shows nothing unless
// standard error is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void Show(double fraction, absl::string_view text) const;

 private:
  bool visible_;
};

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_TERMINAL_H_
