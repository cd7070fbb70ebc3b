// A PTX module loaded on the emulator, ready to launch.

#ifndef KERNELGATE_DEVICES_EMULATOR_MACHINE_H_
#define KERNELGATE_DEVICES_EMULATOR_MACHINE_H_

#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/emulator/address_space.h"
#include "devices/emulator/host_call.h"
#include "devices/emulator/kernel.h"
#include "devices/emulator/ptx_module.h"
#include "devices/emulator/run_order.h"

namespace kernelgate::emulator {

struct LaunchConfig {
  Extent grid = {1, 1, 1};
  Extent block = {1, 1, 1};  // The caller has checked both against the device's limits.
  uint32_t shared_bytes = 0;
  std::string parameters;
  RunOrder order = RunOrder::kFirstToLast;
};

// What the modules on one device share. Each gets addresses of its own, and its kernels can follow
// a pointer to a variable of another.
struct Context {
  AddressSpace memory;
  uint64_t next_function = 0x6f00'0000'0000;
  uint64_t next_variable = 0x7000'0000'0000;
};

// Not thread-safe, and only one machine of a context may be used at a time.
class Machine {
 public:
  static absl::StatusOr<std::unique_ptr<Machine>> Load(
      std::string ptx, std::shared_ptr<Context> context = std::make_shared<Context>());
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  const Module& module() const { return *module_; }
  // The context's. It holds the module's variables, and the caller maps its buffers here too.
  AddressSpace& memory() { return context_->memory; }

  // Of a function, or a global or constant variable.
  std::optional<uint64_t> AddressOf(std::string_view name) const;
  const Function* FunctionAt(uint64_t address) const;

  // Gives every variable its initial value again.
  absl::Status ResetVariables();

  // Runs a kernel of this module to its end. A step is one ordinary instruction of one warp; those
  // taken are subtracted from `steps`. Only kernels that run are decoded.
  std::optional<Stop> Launch(const Function& function, LaunchConfig config, int64_t& steps,
                             const HostFunctions& host = nullptr);

 private:
  Machine(std::unique_ptr<Module> module, std::shared_ptr<Context> context);

  std::unique_ptr<Module> module_;
  const std::shared_ptr<Context> context_;
  const uint64_t first_function_;
  std::map<Token, uint64_t> addresses_;
  std::vector<const Function*> functions_;
  std::vector<std::unique_ptr<void, decltype(&std::free)>> storage_;
  std::map<const Function*, Kernel> kernels_;
  uint64_t timer_ = 0;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_MACHINE_H_
