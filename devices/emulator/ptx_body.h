// The inside of a PTX function: statements, and the nested scopes of their names.

#ifndef KERNELGATE_DEVICES_EMULATOR_PTX_BODY_H_
#define KERNELGATE_DEVICES_EMULATOR_PTX_BODY_H_

#include <map>
#include <optional>
#include <vector>

#include "devices/emulator/ptx_tokens.h"
#include "devices/emulator/ptx_variable.h"

namespace kernelgate::emulator {

struct Operand {
  enum Kind { kName, kNumber, kAddress, kList };  // x, 1, [x+4], and {x, y} or (x, y).

  Kind kind = kName;
  Token text;
  bool negated = false;  // -1 or !p
  int64_t offset = 0;
  Token paired;  // The q of p|q.
  std::vector<Operand> items;
};

struct Statement {
  int scope = 0;
  int source_line = 0;  // In the author's file, or 0.
  std::optional<Operand> guard;
  Token opcode;
  std::vector<Operand> operands;
  bool malformed = false;
};

struct Symbol {
  enum Kind { kRegister, kVariable, kLabel, kBranchTargets };

  Kind kind = kRegister;
  int register_bits = 0;
  size_t statement = 0;  // Of a label.
  Variable variable;
  std::vector<Token> targets;
};

struct Body {
  struct Scope {
    int parent = -1;
    std::map<Token, Symbol> symbols;
    std::map<Token, Symbol> register_families;  // "%r" for %r<10>.
  };

  // The nearest declaration of `name`, or null. A family of registers shares one symbol.
  const Symbol* Find(int scope, Token name) const;

  std::vector<Scope> scopes;
  std::vector<Statement> statements;
};

// An instruction that cannot be read is kept and marked, so that it matters only if it is run.
// Unreadable declarations give no body at all.
std::optional<Body> ParseBody(std::span<const Token> tokens, int64_t main_file);

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_PTX_BODY_H_
