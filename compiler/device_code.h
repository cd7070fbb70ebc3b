// Separates what runs on the device from the launcher that NVRTC compiled along with it.

#ifndef KERNELGATE_COMPILER_DEVICE_CODE_H_
#define KERNELGATE_COMPILER_DEVICE_CODE_H_

#include <string>

#include "devices/fault.h"
#include "kernelgate/worker/worker.pb.h"

namespace kernelgate {

// Sets the PTX of `code` to the kernels and all that they use.
Finding ExtractDeviceCode(const std::string& whole_ptx, worker::Code& code);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DEVICE_CODE_H_
