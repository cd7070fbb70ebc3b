// Declarations of variables and parameters.

#ifndef KERNELGATE_DEVICES_EMULATOR_PTX_VARIABLE_H_
#define KERNELGATE_DEVICES_EMULATOR_PTX_VARIABLE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "devices/emulator/ptx_tokens.h"
#include "devices/emulator/type.h"

namespace kernelgate::emulator {

enum class Space { kGeneric, kGlobal, kConstant, kShared, kLocal, kParameter };

// From a directive: ".global".
std::optional<Space> ParseSpace(Token directive);

struct Variable {
  // Bytes [first_byte, first_byte + bytes) of a symbol's address, placed at `offset`.
  struct Relocation {
    uint64_t offset;
    Token symbol;
    int64_t addend;
    int first_byte;
    int bytes;
  };

  Token name;
  Space space = Space::kGlobal;
  uint64_t alignment = 1;
  uint64_t bytes = 0;   // 0 for `extern __shared__` arrays.
  std::string initial;  // Zeros follow.
  std::vector<Relocation> relocations;
};

// Parses what follows the state space: ".align 4 .b8 table[8] = {1, 2}". Names separated by
// commas share one type; each call of Next reads one of them.
class VariableParser {
 public:
  VariableParser(TokenCursor& cursor, Space space);
  Variable Next();

 private:
  void ParseInitializer(Variable& variable);

  TokenCursor& cursor_;
  Space space_;
  Type type_;
  uint64_t vector_length_ = 1;
  uint64_t alignment_ = 0;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_PTX_VARIABLE_H_
