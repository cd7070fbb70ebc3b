#include "devices/emulator/ptx_tokens.h"

#include <algorithm>
#include <cctype>

#include "devices/emulator/type.h"

namespace kernelgate::emulator {
namespace {

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%';
}

size_t LengthThrough(std::string_view text, std::string_view end, size_t from) {
  const size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

size_t TokenLength(std::string_view text) {
  size_t length = 1;
  if (text[0] == '"') {
    while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  const bool directive = text[0] == '.';
  if (!directive && !IsWordCharacter(text[0])) return 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool exponent_sign = (c == '-' || c == '+') && (text[length - 1] | 0x20) == 'e' &&
                               IsNumber(text) &&
                               text.find_first_not_of("0123456789.") == length - 1;
    if (text.substr(length).starts_with("::")) {
      ++length;
    } else if (!IsWordCharacter(c) && !(c == '.' && !directive) && !exponent_sign) {
      break;
    }
  }
  return length;
}

}  // namespace

std::vector<Token> Tokenize(std::string_view ptx) {
  std::vector<Token> tokens;
  while (!ptx.empty()) {
    size_t length = 1;
    if (ptx.starts_with("//")) {
      length = LengthThrough(ptx, "\n", 2);
    } else if (ptx.starts_with("/*")) {
      length = LengthThrough(ptx, "*/", 2);
    } else if (std::isspace(static_cast<unsigned char>(ptx[0])) == 0) {
      length = TokenLength(ptx);
      tokens.push_back(ptx.substr(0, length));
    }
    ptx.remove_prefix(length);
  }
  return tokens;
}

bool IsNumber(Token token) { return !token.empty() && token[0] >= '0' && token[0] <= '9'; }

bool IsName(Token token) { return !token.empty() && IsWordCharacter(token[0]) && !IsNumber(token); }

Token TokenCursor::Next() {
  if (!done()) return tokens_[position_++];
  Fail();
  return {};
}

bool TokenCursor::Accept(std::string_view token) {
  if (Peek() != token) return false;
  ++position_;
  return true;
}

void TokenCursor::Expect(std::string_view token) {
  if (!Accept(token)) Fail();
}

Token TokenCursor::ExpectName() {
  if (!IsName(Peek())) Fail();
  return Next();
}

int64_t TokenCursor::ExpectInteger() {
  const bool negative = Accept("-");
  const std::optional<uint64_t> value = ParseLiteral(Next(), negative, {Type::kSigned, 64});
  if (!value) Fail();
  return static_cast<int64_t>(value.value_or(0));
}

int64_t TokenCursor::AcceptOffset() {
  uint64_t offset = 0;
  while (Accept("+") || Peek() == "-") offset += ExpectInteger();
  return static_cast<int64_t>(offset);
}

std::span<const Token> TokenCursor::TakeUntil(std::string_view token) {
  const size_t first = position_;
  while (!done() && Peek() != token) ++position_;
  const std::span<const Token> taken = tokens_.subspan(first, position_ - first);
  Expect(token);
  return taken;
}

std::span<const Token> TokenCursor::TakeBlock() {
  Expect("{");
  const size_t first = position_;
  for (int depth = 1; !failed_ && depth > 0;) {
    const Token token = Next();
    depth += token == "{" ? 1 : token == "}" ? -1 : 0;
  }
  return failed_ ? std::span<const Token>() : tokens_.subspan(first, position_ - 1 - first);
}

}  // namespace kernelgate::emulator
