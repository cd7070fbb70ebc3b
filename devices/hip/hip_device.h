// An AMD GPU as a device.

#ifndef KERNELGATE_DEVICES_HIP_HIP_DEVICE_H_
#define KERNELGATE_DEVICES_HIP_HIP_DEVICE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "devices/device.h"

namespace kernelgate {

// For whatever describes the device to people.
inline constexpr char kHipDeviceCaveat[] =
    "the AMD device has not yet run on AMD hardware, only against a test double of the HIP runtime";

// The first GPU that ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES leave. UNAVAILABLE if there is
// none, and FAILED_PRECONDITION unless it is a gfx90a or a gfx942 with ROCm 6.3 or later.
absl::StatusOr<std::unique_ptr<Device>> OpenHipDevice();

// The same through one library. `cache_bytes` replaces the data sheet's size of the caches.
absl::StatusOr<std::unique_ptr<Device>> OpenHipDevice(
    const std::filesystem::path& library, std::optional<uint64_t> cache_bytes = std::nullopt);

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_HIP_HIP_DEVICE_H_
