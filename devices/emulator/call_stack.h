// One lane's function calls. Frames, with parameters and results, lie in its local memory.

#ifndef KERNELGATE_DEVICES_EMULATOR_CALL_STACK_H_
#define KERNELGATE_DEVICES_EMULATOR_CALL_STACK_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "devices/emulator/host_call.h"
#include "devices/emulator/kernel.h"

namespace kernelgate::emulator {

// Failures stop the warp.
class CallStack {
 public:
  // Discards any frames and enters the kernel. Returns its first instruction.
  uint32_t Start(const Kernel& kernel, Warp& warp, int lane);

  // Returns the instruction at which the lane goes on.
  uint32_t Push(const Kernel& kernel, const Call& call, uint32_t return_to,
                const HostFunctions& host, Warp& warp, int lane);

  // Returns where the caller goes on, or nothing when the kernel itself returns.
  std::optional<uint32_t> Pop(Warp& warp, int lane);

 private:
  struct Frame {
    const Routine* routine;
    const Call* call;
    uint32_t return_to;
    size_t caller_stack_bytes;
    std::vector<uint64_t> saved_registers;  // Only for a recursive call.
  };

  void Enter(const Routine& routine, const Call* call, uint32_t return_to, Warp& warp, int lane);

  std::vector<Frame> frames_;
};

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_CALL_STACK_H_
