// An NVIDIA GPU as a device.

#ifndef KERNELGATE_DEVICES_CUDA_CUDA_DEVICE_H_
#define KERNELGATE_DEVICES_CUDA_CUDA_DEVICE_H_

#include <memory>

#include "devices/device.h"

namespace kernelgate {

// The first GPU that CUDA_VISIBLE_DEVICES leaves. UNAVAILABLE if there is none, and
// FAILED_PRECONDITION if it or its driver is too old.
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice();

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_CUDA_CUDA_DEVICE_H_
