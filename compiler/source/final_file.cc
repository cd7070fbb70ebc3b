#include "compiler/source/final_file.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "compiler/source/bare_code.h"

namespace kernelgate {
namespace {

// The place of the brace that opens the body of `solve`, or npos.
size_t BodyOfSolve(absl::string_view code) {
  for (size_t at = code.find("solve"); at != code.npos; at = code.find("solve", at)) {
    const absl::string_view before = absl::StripTrailingAsciiWhitespace(code.substr(0, at));
    const bool typed = before.size() < at && absl::EndsWith(before, "void");
    at += 5;
    if (!typed || !absl::StartsWith(absl::StripLeadingAsciiWhitespace(code.substr(at)), "(")) {
      continue;
    }
    at = code.find_first_of("{;", at);
    if (at != code.npos && code[at] == '{') return at;
  }
  return code.npos;
}

// Just past the brace that closes the one at `open`, or the end.
size_t EndOfBody(absl::string_view code, size_t open) {
  int depth = 0;
  for (size_t at = open; at < code.size(); ++at) {
    if (code[at] == '{') ++depth;
    if (code[at] == '}' && --depth == 0) return at + 1;
  }
  return code.size();
}

size_t StartOfSolve(absl::string_view code, size_t body) {
  const size_t type = code.rfind("void", code.rfind("solve", body));
  const size_t linkage = code.rfind("extern", type);
  const bool is_its_own = linkage != code.npos && code.find_first_of("{};#", linkage) > type;
  return is_its_own ? linkage : type;
}

bool DefinesKernel(absl::string_view code) {
  for (size_t at = code.find("__global__"); at != code.npos; at = code.find("__global__", at)) {
    at = code.find_first_of("{;", at);
    if (at == code.npos || code[at] == '{') return true;
  }
  return false;
}

// Whether there are dots where C++ has none: as a statement, or as all of a function's arguments.
bool HasOmission(absl::string_view code) {
  for (absl::string_view line : absl::StrSplit(code, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (absl::StartsWith(line, "#") || absl::StrContains(line, "catch")) continue;
    if (line == "...") return true;
    for (const char* dots : {"(...)", "{...", "{ ...", "; ...", "…"}) {
      if (absl::StrContains(line, dots)) return true;
    }
  }
  return false;
}

// Without their spaces and comments.
std::set<std::string> LinesOfCode(const CodeOutline& outline) {
  std::set<std::string> lines;
  for (const absl::string_view line : absl::StrSplit(outline.bare, '\n')) {
    std::string packed(line);
    std::erase_if(packed, [](char c) { return absl::ascii_isspace(c); });
    if (!packed.empty()) lines.insert(std::move(packed));
  }
  return lines;
}

bool IsLauncherAlone(const CodeOutline& outline) {
  return !outline.has_kernel && (outline.launches || !outline.has_include);
}

// A whole file with `solve`, and what later pieces make of it.
class FileSoFar {
 public:
  explicit FileSoFar(std::string text)
      : text_(std::move(text)), outline_(text_), lines_(LinesOfCode(outline_)) {}

  // Whether the piece repeats some of this file's lines, and cannot stand in its place.
  bool IsQuotedBy(const CodeOutline& piece) const {
    if (piece.has_kernel && (piece.has_include || !outline_.has_include)) return false;
    const std::set<std::string> quoted = LinesOfCode(piece);
    return std::all_of(quoted.begin(), quoted.end(),
                       [this](const std::string& line) { return lines_.contains(line); });
  }

  const CodeOutline& outline() const { return outline_; }
  void ReplaceLauncher(absl::string_view launcher) { launcher_ = launcher; }

  std::string Text() const {
    if (launcher_.empty()) return text_;
    return absl::StrCat(text_.substr(0, outline_.solve_begin), launcher_,
                        text_.substr(outline_.solve_end));
  }

 private:
  std::string text_;
  CodeOutline outline_;
  std::set<std::string> lines_;
  absl::string_view launcher_;
};

}  // namespace

CodeOutline::CodeOutline(absl::string_view text) : bare(BareCode(text)) {
  has_kernel = DefinesKernel(bare);
  has_include = absl::StrContains(bare, "#include");
  launches = absl::StrContains(bare, "<<<") || absl::StrContains(bare, "LaunchKernel");
  balanced = std::count(bare.begin(), bare.end(), '{') == std::count(bare.begin(), bare.end(), '}');
  abridged = HasOmission(bare);
  const size_t body = BodyOfSolve(bare);
  defines_solve = body != std::string::npos;
  if (!defines_solve) return;
  solve_begin = StartOfSolve(bare, body);
  solve_end = EndOfBody(bare, body);
  abridged |= bare.find_first_not_of(" \t\n", body + 1) == solve_end - 1;
}

std::optional<std::string> FinalFileAmong(const std::vector<CodePiece>& pieces) {
  std::optional<FileSoFar> file;
  // Serves if no file is whole: the last with `solve`, or else with a kernel, or else the last.
  std::optional<std::string> fallback;
  int fallback_rank = 0;
  // The pieces since the last that defined `solve`.
  std::string parts;
  bool parts_have_kernel = false;
  for (const CodePiece& piece : pieces) {
    const absl::string_view text = absl::StripTrailingAsciiWhitespace(piece.text);
    if (text.empty()) continue;
    const CodeOutline outline(text);
    const bool continues = outline.defines_solve && IsLauncherAlone(outline);
    std::string code = absl::StrCat(continues ? parts : "", text, "\n");
    const int rank = outline.defines_solve ? 3 : (outline.has_kernel ? 2 : 1);
    if (rank >= fallback_rank) {
      fallback = code;
      fallback_rank = rank;
    }
    if (!outline.defines_solve) {
      if (outline.abridged) continue;
      parts += code;
      parts_have_kernel |= outline.has_kernel;
      continue;
    }
    parts.clear();
    const bool lacks_kernel = !std::exchange(parts_have_kernel, false) && continues;
    if (outline.abridged || !(piece.closed || outline.balanced)) continue;
    if (file && file->IsQuotedBy(lacks_kernel ? outline : CodeOutline(code))) continue;
    if (file && lacks_kernel && file->outline().has_kernel) {
      file->ReplaceLauncher(text);
    } else {
      file.emplace(std::move(code));
    }
  }
  if (!file) return fallback;
  // The launcher was shown before its kernels.
  const bool kernels_follow = parts_have_kernel && IsLauncherAlone(file->outline());
  return (kernels_follow ? parts : "") + file->Text();
}

}  // namespace kernelgate
