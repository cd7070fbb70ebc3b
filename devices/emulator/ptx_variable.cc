#include "devices/emulator/ptx_variable.h"

#include <algorithm>
#include <bit>

namespace kernelgate::emulator {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;

}  // namespace

std::optional<Space> ParseSpace(Token directive) {
  if (directive == ".global") return Space::kGlobal;
  if (directive == ".const") return Space::kConstant;
  if (directive == ".shared") return Space::kShared;
  if (directive == ".local") return Space::kLocal;
  if (directive == ".param") return Space::kParameter;
  return std::nullopt;
}

VariableParser::VariableParser(TokenCursor& cursor, Space space) : cursor_(cursor), space_(space) {
  bool is_pointer = false;
  while (cursor_.Peek().starts_with('.')) {
    const Token word = cursor_.Next();
    if (word == ".align") {
      const auto alignment = static_cast<uint64_t>(cursor_.ExpectInteger());
      if (!std::has_single_bit(alignment) || alignment > (1 << 20)) cursor_.Fail();
      if (!is_pointer) alignment_ = alignment;  // After .ptr it describes what is pointed to.
    } else if (word == ".ptr") {
      is_pointer = true;
    } else if (word == ".attribute") {
      cursor_.TakeUntil(")");
    } else if (word == ".v2" || word == ".v4") {
      vector_length_ = word[2] - '0';
    } else if (word == ".b128") {
      type_ = {Type::kBits, 64};
      vector_length_ = 2;
    } else if (const std::optional<Type> type = ParseType(word.substr(1));
               type && type->bytes() > 0) {
      type_ = *type;
    } else if (!is_pointer) {
      cursor_.Fail();
    }
  }
}

Variable VariableParser::Next() {
  Variable variable;
  variable.name = cursor_.ExpectName();
  variable.space = space_;
  variable.bytes = type_.bytes() * vector_length_;
  variable.alignment = std::max(alignment_, variable.bytes);
  while (cursor_.Accept("[")) {
    const uint64_t length = cursor_.Peek() == "]" ? 0 : cursor_.ExpectInteger();
    if (length > kMaxVariableBytes / std::max<uint64_t>(variable.bytes, 1)) cursor_.Fail();
    variable.bytes *= length;
    cursor_.Expect("]");
  }
  if (cursor_.Accept("=")) ParseInitializer(variable);
  variable.bytes = std::max<uint64_t>(variable.bytes, variable.initial.size());
  return variable;
}

void VariableParser::ParseInitializer(Variable& variable) {
  int depth = 0;
  do {
    while (cursor_.Accept("{")) ++depth;
    // 0xFF00(symbol) selects one byte of an address, in packed structures.
    const bool masked = IsNumber(cursor_.Peek()) && cursor_.Peek(1) == "(";
    const uint64_t mask = masked ? cursor_.ExpectInteger() : 1;
    if (masked) cursor_.Expect("(");
    uint64_t value = 0;
    if (IsName(cursor_.Peek())) {
      const bool generic =
          cursor_.Peek(1) == "(" && cursor_.Accept("generic") && cursor_.Accept("(");
      const Token symbol = cursor_.ExpectName();
      if (generic) cursor_.Expect(")");
      variable.relocations.push_back({variable.initial.size(), symbol, cursor_.AcceptOffset(),
                                      std::countr_zero(mask) / 8 % 8, type_.bytes()});
    } else {
      const bool negative = cursor_.Accept("-");
      const std::optional<uint64_t> literal = ParseLiteral(cursor_.Next(), negative, type_);
      if (!literal || masked) cursor_.Fail();
      value = literal.value_or(0);
    }
    if (masked) cursor_.Expect(")");
    variable.initial.append(reinterpret_cast<const char*>(&value), type_.bytes());
    while (depth > 0 && cursor_.Accept("}")) --depth;
  } while (depth > 0 && cursor_.Accept(","));
  if (depth > 0) cursor_.Fail();
}

}  // namespace kernelgate::emulator
