// Splits PTX into tokens, and walks over them.

#ifndef KERNELGATE_DEVICES_EMULATOR_PTX_TOKENS_H_
#define KERNELGATE_DEVICES_EMULATOR_PTX_TOKENS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace kernelgate::emulator {

// A view into the PTX text: a word, a number, a quoted string or one punctuation mark. An opcode
// with its modifiers is one token, while ".reg.b32" is two.
using Token = std::string_view;

std::vector<Token> Tokenize(std::string_view ptx);

bool IsName(Token token);
bool IsNumber(Token token);

// A failed expectation is remembered, and makes the cursor look finished, so a parser checks once.
class TokenCursor {
 public:
  explicit TokenCursor(std::span<const Token> tokens) : tokens_(tokens) {}

  bool done() const { return failed_ || position_ >= tokens_.size(); }
  bool failed() const { return failed_; }
  size_t position() const { return position_; }

  // Empty at the end.
  Token Peek(size_t ahead = 0) const {
    return failed_ || position_ + ahead >= tokens_.size() ? Token() : tokens_[position_ + ahead];
  }
  Token Next();
  bool Accept(std::string_view token);
  void Expect(std::string_view token);
  Token ExpectName();
  // With an optional minus sign.
  int64_t ExpectInteger();
  // Any "+ 4", "+ -4" or "- 4" that follows.
  int64_t AcceptOffset();
  // Moves past the next `token` and returns what lay before it.
  std::span<const Token> TakeUntil(std::string_view token);
  // At "{": moves past the matching "}" and returns what lay between.
  std::span<const Token> TakeBlock();
  void Fail() { failed_ = true; }

 private:
  std::span<const Token> tokens_;
  size_t position_ = 0;
  bool failed_ = false;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_PTX_TOKENS_H_
