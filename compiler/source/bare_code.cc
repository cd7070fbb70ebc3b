#include "compiler/source/bare_code.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace kernelgate {
namespace {

size_t LengthThrough(absl::string_view text, absl::string_view close, size_t from) {
  const size_t at = text.find(close, from);
  return at == absl::string_view::npos ? text.size() : at + close.size();
}

// One character or escape between single quotes, or else 0. So an apostrophe opens nothing, nor
// does the separator in 1'000'000.
size_t CharacterLiteralLength(absl::string_view text) {
  constexpr size_t kLongestEscape = 12;
  if (!absl::StartsWith(text, "'\\")) return text.size() > 2 && text[2] == '\'' ? 3 : 0;
  const size_t close = text.substr(0, kLongestEscape).find('\'', 3);
  return close == absl::string_view::npos ? 0 : close + 1;
}

// From R"tag( to )tag", or else 0.
size_t RawStringLength(absl::string_view text) {
  constexpr size_t kLongestOpening = 19;
  const size_t open = text.substr(0, kLongestOpening).find_first_of("() \n\"", 2);
  if (open == absl::string_view::npos || text[open] != '(') return 0;
  return LengthThrough(text, absl::StrCat(")", text.substr(2, open - 2), "\""), open);
}

}  // namespace

size_t QuotedLength(absl::string_view text) {
  for (size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == '"') return at + 1;
    if (text[at] == '\\') ++at;
  }
  return 0;
}

std::string BareCode(absl::string_view text) {
  std::string code(text);
  for (size_t at = 0; at < text.size();) {
    const absl::string_view rest = text.substr(at);
    const char before = at == 0 ? ' ' : text[at - 1];
    size_t length = 0;
    if (absl::StartsWith(rest, "//")) {
      length = LengthThrough(rest, "\n", 2);
    } else if (absl::StartsWith(rest, "/*")) {
      length = LengthThrough(rest, "*/", 2);
    } else if (absl::StartsWith(rest, "R\"") && !absl::ascii_isalpha(before) && before != '_') {
      length = RawStringLength(rest);
    } else if (rest[0] == '"' && before != '\\') {
      length = QuotedLength(rest);
    } else if (rest[0] == '\'') {
      length = CharacterLiteralLength(rest);
    }
    std::replace_if(
        code.begin() + at, code.begin() + at + length, [](char c) { return c != '\n'; }, ' ');
    at += std::max<size_t>(length, 1);
  }
  return code;
}

}  // namespace kernelgate
