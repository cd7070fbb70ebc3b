// Separates what runs on the device from the launcher that NVRTC compiled along with it.

#ifndef KERNELGATE_COMPILER_BINARY_DEVICE_CODE_H_
#define KERNELGATE_COMPILER_BINARY_DEVICE_CODE_H_

#include <cstddef>
#include <string>

#include "devices/emulator/ptx_module.h"
#include "devices/fault.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

inline constexpr char kDeviceLaunchAdvice[] =
    "a kernel launches kernels or calls the CUDA runtime; do that in solve instead";

inline constexpr size_t kMaxPtxBytes = 24 << 20;
inline constexpr char kTooMuchPtx[] = "the PTX is larger than the limit of 24 MiB";

// All that PTX says of its kernels and variables.
ipc::Symbols DescribeModule(const emulator::Module& module);

// Sets the PTX of `device_code` to the kernels and all that they use, and sets its symbols. PTX
// with no entry point holds no launcher, and keeps every variable. More than kMaxPtxBytes are a
// finding. It parses untrusted text, so it is for jailed jobs.
Finding ExtractDeviceCode(const std::string& whole_ptx, ipc::Module& device_code);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_BINARY_DEVICE_CODE_H_
