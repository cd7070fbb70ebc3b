#include "devices/hip/chips.h"

#include <cuda.h>

#include <limits>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "base/files.h"

namespace kernelgate::hip {
namespace {

constexpr Chip kChips[] = {
    {.architecture = "gfx90a",
     .card = "AMD Instinct MI250X",  // One of its two dies, each of which is a device.
     .first_rocm = 5,
     .minor = 0,
     .compute_units = 110,
     .kilohertz = 1'700'000,
     .memory_bytes = uint64_t{64} << 30,
     .l2_bytes = 8 << 20,
     .cache_bytes = 8 << 20,
     .bytes_per_second = 1.6384e12,
     .operations_per_clock = 1024},
    {.architecture = "gfx942",
     .card = "AMD Instinct MI300X",
     .first_rocm = 6,
     .minor = 4,
     .compute_units = 304,
     .kilohertz = 2'100'000,
     .memory_bytes = uint64_t{192} << 30,
     .l2_bytes = 4 << 20,
     .cache_bytes = (8 * 4 + 256) << 20,  // Eight dies' L2, and the Infinity Cache.
     .bytes_per_second = 6.144e12,        // The MI325X.
     .operations_per_clock = 2048}};

}  // namespace

const Chip* Chip::Find(absl::string_view architecture) {
  for (const Chip& chip : kChips) {
    if (architecture == chip.architecture) return &chip;
  }
  return nullptr;
}

bool Chip::IsInTopology(const std::filesystem::path& nodes) {
  std::error_code error;
  for (const auto& node : std::filesystem::directory_iterator(nodes, error)) {
    std::istringstream properties(ReadFile(node.path() / "properties").value_or(""));
    std::string name;
    for (uint64_t value = 0; properties >> name >> value;) {
      // 90010 is gfx90a.
      if (name == "gfx_target_version" &&
          Find(absl::StrCat("gfx", value / 10000, absl::Hex(value / 100 % 100),
                            absl::Hex(value % 100))) != nullptr) {
        return true;
      }
    }
  }
  return false;
}

ipc::Target Chip::Target() const {
  constexpr int kSharedBytes = 64 << 10;
  const std::pair<CUdevice_attribute, int> attributes[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, minor},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, compute_units},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, kilohertz},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, l2_bytes},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, std::numeric_limits<int>::max()},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, kSharedBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kSharedBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, kSharedBytes},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 4 * 512 * 64},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 4 * 512 * 64},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32}};
  ipc::Target target;
  target.set_architecture(architecture);
  target.set_name(card);
  target.set_memory_bytes(memory_bytes);
  for (const auto& [attribute, value] : attributes) {
    (*target.mutable_attributes())[attribute] = value;
  }
  return target;
}

}  // namespace kernelgate::hip
