#include "devices/emulator/kernel.h"

#include "devices/emulator/decoder.h"
#include "devices/emulator/ptx_body.h"
#include "devices/emulator/symbols.h"

namespace kernelgate::emulator {

Kernel Link(const Module& module, const Function& entry,
            const std::map<Token, uint64_t>& addresses) {
  Kernel kernel;
  kernel.address = addresses.at(entry.name);
  Symbols symbols(module, addresses, kernel);
  for (const Token name : module.Reachable({entry.name})) {
    const Function* function = module.FindFunction(name);
    if (function == nullptr || (function->is_kernel && function != &entry)) continue;
    Routine& routine = kernel.routines[addresses.at(name)];
    routine.function = function;
    if (!function->is_defined) continue;

    routine.entry = kernel.code.size();
    routine.first_slot = kernel.slots;
    if (const std::optional<Body> body = ParseBody(function->body, module.main_file())) {
      symbols.Enter(*body, routine);
      for (const Statement& statement : body->statements) {
        kernel.code.push_back(Decode(statement, symbols));
      }
    } else {
      kernel.code.emplace_back().operation = Unsupported("a declaration in " + std::string(name));
    }
    kernel.code.emplace_back().operation = Return();
    routine.end_slot = kernel.slots;
  }
  symbols.Finish();
  return kernel;
}

}  // namespace kernelgate::emulator
