#include "catalog/expression.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace kernelgate {
namespace {

constexpr size_t kMaxLength = 512;  // Also bounds the recursion.

class Evaluator {
 public:
  Evaluator(absl::string_view text, const v1::Problem& problem) : rest_(text), problem_(problem) {}

  absl::StatusOr<int64_t> Evaluate() {
    const absl::string_view text = rest_;
    if (text.size() > kMaxLength) return absl::InvalidArgumentError("an expression is too long");
    const int64_t value = Sum();
    if (!rest_.empty()) Fail(absl::StrCat("unexpected `", rest_, "`"));
    if (error_.empty()) return value;
    return absl::InvalidArgumentError(absl::StrCat(error_, " in \"", text, "\""));
  }

 private:
  void Fail(std::string error) {
    if (error_.empty()) error_ = std::move(error);
  }

  bool Accept(absl::string_view symbol) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, symbol);
  }

  int64_t Sum() {
    int64_t value = Product();
    while (true) {
      const bool add = Accept("+");
      if (!add && !Accept("-")) return value;
      const int64_t term = Product();
      if (add ? __builtin_add_overflow(value, term, &value)
              : __builtin_sub_overflow(value, term, &value)) {
        Fail("overflow");
      }
    }
  }

  int64_t Product() {
    int64_t value = Factor();
    while (true) {
      if (Accept("*")) {
        if (__builtin_mul_overflow(value, Factor(), &value)) Fail("overflow");
      } else if (Accept("/")) {
        const int64_t divisor = Factor();
        if (divisor <= 0) Fail("a divisor that is not positive");
        value /= std::max<int64_t>(divisor, 1);
      } else {
        return value;
      }
    }
  }

  int64_t Factor() {
    if (Accept("(")) {
      const int64_t value = Sum();
      if (!Accept(")")) Fail("a missing `)`");
      return value;
    }
    size_t length = 0;
    while (length < rest_.size() && (absl::ascii_isalnum(rest_[length]) || rest_[length] == '_')) {
      ++length;
    }
    const absl::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    for (const v1::Problem::Dimension& dimension : problem_.dimensions()) {
      if (dimension.name() == word) return dimension.size();
    }
    int64_t number = 0;
    if (absl::SimpleAtoi(word, &number)) return number;
    Fail(word.empty() ? "a missing operand" : absl::StrCat("no dimension `", word, "`"));
    return 1;
  }

  absl::string_view rest_;
  const v1::Problem& problem_;
  std::string error_;
};

}  // namespace

absl::StatusOr<int64_t> EvaluateExpression(absl::string_view text, const v1::Problem& problem) {
  return Evaluator(text, problem).Evaluate();
}

}  // namespace kernelgate
