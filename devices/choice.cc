#include "devices/choice.h"

#include "absl/strings/str_cat.h"
#include "devices/cuda/cuda_device.h"
#include "devices/emulator/emulator_device.h"
#include "devices/hip/hip_device.h"

namespace kernelgate {

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(DeviceChoice choice) {
  if (choice == DeviceChoice::kCuda) return OpenCudaDevice();
  if (choice == DeviceChoice::kHip) return OpenHipDevice();
  if (choice == DeviceChoice::kEmulator) return std::make_unique<EmulatorDevice>();
  absl::Status unusable;
  for (const DeviceChoice vendor : {DeviceChoice::kCuda, DeviceChoice::kHip}) {
    absl::StatusOr<std::unique_ptr<Device>> gpu = OpenDevice(vendor);
    if (absl::IsFailedPrecondition(gpu.status())) {
      unusable.Update(gpu.status());
    } else if (!absl::IsUnavailable(gpu.status())) {
      return gpu;
    }
  }
  if (unusable.ok()) return std::make_unique<EmulatorDevice>();
  return absl::FailedPreconditionError(
      absl::StrCat("this machine's GPU cannot be used: ", unusable.message(),
                   ". `--device emulator` checks small shapes without it"));
}

}  // namespace kernelgate
