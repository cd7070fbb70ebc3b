// Gives each name and literal in a kernel its slot, and each variable its place.

#ifndef KERNELGATE_DEVICES_EMULATOR_SYMBOLS_H_
#define KERNELGATE_DEVICES_EMULATOR_SYMBOLS_H_

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "devices/emulator/kernel.h"
#include "devices/emulator/ptx_body.h"

namespace kernelgate::emulator {

// Fills in the kernel that it is given. All arguments must outlive it.
class Symbols {
 public:
  Symbols(const Module& module, const std::map<Token, uint64_t>& addresses, Kernel& kernel)
      : module_(module), addresses_(addresses), kernel_(kernel) {}

  // Later lookups are within this function. Declares its parameters and results.
  void Enter(const Body& body, Routine& routine);
  // Places dynamic shared memory, which follows all static shared memory.
  void Finish();

  Slot Constant(uint64_t value);
  // The slot with a register's value or a symbol's address.
  std::optional<Slot> Find(int scope, Token name);
  // The declaration of a name in the current function, or null.
  const Symbol* Declaration(int scope, Token name) const { return body_->Find(scope, name); }
  std::optional<uint32_t> Label(int scope, Token name) const;

 private:
  std::optional<Slot> Place(const Variable& variable);
  std::optional<Slot> FindOutside(Token name);

  const Module& module_;
  const std::map<Token, uint64_t>& addresses_;
  Kernel& kernel_;
  std::map<uint64_t, Slot> constants_;
  std::map<Token, std::optional<Slot>> outside_;
  std::vector<Slot> dynamic_shared_;
  uint64_t dynamic_shared_alignment_ = 16;

  const Body* body_ = nullptr;
  Routine* routine_ = nullptr;
  // Parameters have no symbol.
  std::map<std::pair<const Symbol*, Token>, std::optional<Slot>> inside_;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_SYMBOLS_H_
