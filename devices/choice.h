// Which device to grade on.

#ifndef KERNELGATE_DEVICES_CHOICE_H_
#define KERNELGATE_DEVICES_CHOICE_H_

#include <memory>

#include "absl/status/statusor.h"

namespace kernelgate {

class Device;

enum class DeviceChoice { kAuto, kCuda, kEmulator, kHip };

// kAuto tries CUDA, then HIP. It takes the emulator only where there is no GPU. One that is too
// old, or whose driver is, gives FAILED_PRECONDITION.
absl::StatusOr<std::unique_ptr<Device>> OpenDevice(DeviceChoice choice);

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_CHOICE_H_
