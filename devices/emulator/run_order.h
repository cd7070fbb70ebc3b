// The order in which the emulator runs what a GPU may run in any order.

#ifndef KERNELGATE_DEVICES_EMULATOR_RUN_ORDER_H_
#define KERNELGATE_DEVICES_EMULATOR_RUN_ORDER_H_

namespace kernelgate::emulator {

// It applies to the warps of a block, the blocks of a grid, and the steps of a plan that no edge
// orders. Each runs until it must wait, so the two orders put any two of them both ways round.
enum class RunOrder { kFirstToLast, kLastToFirst };

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_RUN_ORDER_H_
