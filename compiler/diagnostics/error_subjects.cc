#include "compiler/diagnostics/error_subjects.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace kernelgate {
namespace {

// What comes before a subject, and what comes after it.
using Phrase = std::pair<absl::string_view, absl::string_view>;

constexpr Phrase kUnopenedPhrases[] = {{"open source file \"", "\""},
                                       {"fatal error: '", "' file not found"},
                                       {"cannot open file '", "'"},
                                       {"fatal error: ", ": No such file"},
                                       {"fatal error: ", ": Permission denied"}};

constexpr Phrase kUndeclaredPhrases[] = {{"identifier \"", "\" is undefined"},
                                         {"has no member \"", "\""},
                                         {"undeclared identifier '", "'"},
                                         {"unknown type name '", "'"},
                                         {"no member named '", "'"},
                                         {"no template named '", "'"},
                                         {"no type named '", "'"}};

std::vector<std::string> SubjectsOf(absl::string_view log, std::span<const Phrase> phrases) {
  std::vector<std::string> subjects;
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    // Indented lines quote the source.
    if (absl::StartsWith(line, " ") || !absl::StrContains(line, "error")) continue;
    for (const auto& [before, after] : phrases) {
      const size_t at = line.find(before);
      if (at == line.npos) continue;
      const absl::string_view rest = line.substr(at + before.size());
      if (const size_t end = rest.find(after); end != rest.npos) {
        subjects.emplace_back(rest.substr(0, end));
        break;
      }
    }
  }
  return subjects;
}

}  // namespace

std::string UnopenedHeader(absl::string_view log) {
  const std::vector<std::string> headers = SubjectsOf(log, kUnopenedPhrases);
  return headers.empty() ? "" : headers[0];
}

std::vector<std::string> UndeclaredNames(absl::string_view log) {
  return SubjectsOf(log, kUndeclaredPhrases);
}

bool SuggestsHostTrouble(absl::string_view log) {
  constexpr const char* kShortages[] = {"No space left on device", "Disk quota exceeded",
                                        "Too many open files", "Input/output error",
                                        "Cannot allocate memory"};
  return !UnopenedHeader(log).empty() ||
         std::any_of(std::begin(kShortages), std::end(kShortages),
                     [log](const char* words) { return absl::StrContains(log, words); });
}

}  // namespace kernelgate
