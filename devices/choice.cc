#include "devices/choice.h"

#include "devices/cuda/cuda_device.h"
#include "devices/emulator/emulator_device.h"

namespace kernelgate {

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(DeviceChoice choice) {
  if (choice != DeviceChoice::kEmulator) {
    absl::StatusOr<std::unique_ptr<Device>> gpu = OpenCudaDevice();
    if (choice == DeviceChoice::kCuda || !absl::IsUnavailable(gpu.status())) return gpu;
  }
  return std::make_unique<EmulatorDevice>();
}

}  // namespace kernelgate
