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

// Not thread-safe.
class Machine {
 public:
  static absl::StatusOr<std::unique_ptr<Machine>> Load(std::string ptx);

  const Module& module() const { return *module_; }
  // Holds the module's variables. The caller maps its buffers here too.
  AddressSpace& memory() { return memory_; }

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
  explicit Machine(std::unique_ptr<Module> module);

  std::unique_ptr<Module> module_;
  std::map<Token, uint64_t> addresses_;
  std::vector<const Function*> functions_;
  std::vector<std::unique_ptr<void, decltype(&std::free)>> storage_;
  AddressSpace memory_;
  std::map<const Function*, Kernel> kernels_;
  uint64_t timer_ = 0;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_MACHINE_H_
