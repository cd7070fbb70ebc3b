#include "devices/emulator/ptx_body.h"

namespace kernelgate::emulator {
namespace {

Operand ParseSimpleOperand(TokenCursor& cursor) {
  Operand operand;
  operand.negated = cursor.Accept("!") || cursor.Accept("-");
  operand.kind = IsNumber(cursor.Peek()) ? Operand::kNumber : Operand::kName;
  operand.text = operand.kind == Operand::kNumber ? cursor.Next() : cursor.ExpectName();
  if (cursor.Accept("|")) operand.paired = cursor.ExpectName();
  return operand;
}

Operand ParseOperand(TokenCursor& cursor) {
  Operand operand;
  if (cursor.Accept("[")) {
    operand.kind = Operand::kAddress;
    operand.items = {ParseSimpleOperand(cursor)};
    operand.offset = cursor.AcceptOffset();
    cursor.Expect("]");
  } else if (cursor.Peek() == "{" || cursor.Peek() == "(") {
    const char* close = cursor.Next() == "{" ? "}" : ")";
    operand.kind = Operand::kList;
    while (!cursor.done() && cursor.Peek() != close) {
      if (!operand.items.empty()) cursor.Expect(",");
      operand.items.push_back(ParseSimpleOperand(cursor));
    }
    cursor.Expect(close);
  } else {
    operand = ParseSimpleOperand(cursor);
  }
  return operand;
}

class BodyParser {
 public:
  BodyParser(std::span<const Token> tokens, int64_t main_file)
      : cursor_(tokens), main_file_(main_file) {
    body_.scopes.emplace_back();
  }

  std::optional<Body> Parse() && {
    while (!cursor_.done()) ParseItem();
    if (cursor_.failed()) return std::nullopt;
    return std::move(body_);
  }

 private:
  Body::Scope& scope() { return body_.scopes[scope_]; }

  void ParseItem() {
    if (cursor_.Accept("{")) {
      body_.scopes.emplace_back().parent = scope_;
      scope_ = static_cast<int>(body_.scopes.size()) - 1;
    } else if (scope_ > 0 && cursor_.Accept("}")) {
      scope_ = scope().parent;
    } else if (cursor_.Accept(".reg")) {
      ParseRegisters();
    } else if (cursor_.Accept(".loc")) {
      ParseLocation();
    } else if (cursor_.Accept(".pragma")) {
      cursor_.TakeUntil(";");
    } else if (const std::optional<Space> space = ParseSpace(cursor_.Peek())) {
      cursor_.Next();
      ParseVariables(*space);
    } else if (cursor_.Peek(1) == ":") {
      ParseLabel();
    } else if (!cursor_.Accept(";")) {
      ParseStatement();
    }
  }

  void ParseRegisters() {
    const Token directive = cursor_.Next();
    const std::optional<Type> type =
        directive.starts_with('.') ? ParseType(directive.substr(1)) : std::nullopt;
    if (!type) {  // Left undeclared, so only the instructions that use them are unsupported.
      cursor_.TakeUntil(";");
      return;
    }
    do {
      const Token name = cursor_.ExpectName();
      const bool is_family = cursor_.Accept("<");
      if (is_family) cursor_.TakeUntil(">");
      (is_family ? scope().register_families : scope().symbols)[name].register_bits =
          type->bits * type->count;
    } while (cursor_.Accept(","));
    cursor_.Expect(";");
  }

  void ParseVariables(Space space) {
    VariableParser parser(cursor_, space);
    do {
      Variable variable = parser.Next();
      Symbol& symbol = scope().symbols[variable.name];
      symbol.kind = Symbol::kVariable;
      symbol.variable = std::move(variable);
    } while (cursor_.Accept(","));
    cursor_.Expect(";");
  }

  // .loc FILE LINE COLUMN [, function_name LABEL, inlined_at FILE LINE COLUMN]
  void ParseLocation() {
    bool found = false;
    do {
      if (cursor_.Accept("function_name")) {
        cursor_.Next();
        cursor_.AcceptOffset();
        continue;
      }
      cursor_.Accept("inlined_at");
      const int64_t file = cursor_.ExpectInteger();
      const int64_t line = cursor_.ExpectInteger();
      cursor_.ExpectInteger();
      if (!found && file == main_file_ && line > 0) {
        source_line_ = static_cast<int>(line);
        found = true;
      }
    } while (cursor_.Accept(","));
  }

  void ParseLabel() {
    Symbol& symbol = scope().symbols[cursor_.ExpectName()];
    cursor_.Expect(":");
    symbol.kind = Symbol::kLabel;
    symbol.statement = body_.statements.size();
    if (cursor_.Accept(".callprototype") || cursor_.Accept(".calltargets")) {
      cursor_.TakeUntil(";");
    } else if (cursor_.Accept(".branchtargets")) {
      symbol.kind = Symbol::kBranchTargets;
      do {
        symbol.targets.push_back(cursor_.ExpectName());
      } while (cursor_.Accept(","));
      cursor_.Expect(";");
    }
  }

  void ParseStatement() {
    TokenCursor cursor(cursor_.TakeUntil(";"));
    Statement& statement = body_.statements.emplace_back();
    statement.scope = scope_;
    statement.source_line = source_line_;
    if (cursor.Accept("@")) statement.guard = ParseSimpleOperand(cursor);
    statement.opcode = cursor.ExpectName();
    while (!cursor.done()) {
      if (!statement.operands.empty()) cursor.Expect(",");
      statement.operands.push_back(ParseOperand(cursor));
    }
    statement.malformed = cursor.failed();
  }

  TokenCursor cursor_;
  int64_t main_file_;
  Body body_;
  int scope_ = 0;
  int source_line_ = 0;
};

}  // namespace

const Symbol* Body::Find(int scope, Token name) const {
  const Token family = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (; scope >= 0; scope = scopes[scope].parent) {
    const Scope& current = scopes[scope];
    if (const auto found = current.symbols.find(name); found != current.symbols.end()) {
      return &found->second;
    }
    const auto found = current.register_families.find(family);
    if (family != name && found != current.register_families.end()) return &found->second;
  }
  return nullptr;
}

std::optional<Body> ParseBody(std::span<const Token> tokens, int64_t main_file) {
  return BodyParser(tokens, main_file).Parse();
}

}  // namespace kernelgate::emulator
