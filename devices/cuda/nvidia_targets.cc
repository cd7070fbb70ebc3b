#include "devices/cuda/nvidia_targets.h"

#include <cuda.h>

#include <limits>

#include "absl/strings/str_cat.h"

namespace kernelgate {
namespace {

struct Card {
  int version;
  const char* name;
  int multiprocessors;
  // These three are for each multiprocessor.
  int shared_kib;
  int threads;
  int blocks;
  int cache_mib;
  uint64_t memory_gib;
};

constexpr Card kCards[] = {
    {80, "A100", 108, 164, 2048, 32, 40, 80},      {86, "A10", 72, 100, 1536, 16, 6, 24},
    {87, "Orin", 16, 164, 1536, 16, 4, 64},        {89, "L40S", 142, 100, 1536, 24, 96, 48},
    {90, "H100", 132, 228, 2048, 32, 50, 80},      {100, "B200", 148, 228, 2048, 32, 126, 180},
    {103, "B300", 148, 228, 2048, 32, 126, 270},   {110, "Thor", 20, 228, 1536, 24, 32, 128},
    {120, "RTX 5090", 170, 100, 1536, 24, 96, 32}, {121, "GB10", 48, 100, 1536, 24, 24, 128}};

ipc::Target DescribeCard(const Card& card, const std::string& architecture) {
  const std::pair<CUdevice_attribute, int> attributes[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card.version / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card.version % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card.multiprocessors},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, std::numeric_limits<int>::max()},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65535},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, (card.shared_kib - 1) << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, card.shared_kib << 10},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1 << 10},
      {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, card.threads},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, card.blocks},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, card.cache_mib << 20},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, card.version >= 90 ? 1 : 0}};
  ipc::Target target;
  target.set_architecture(architecture);
  target.set_name(absl::StrCat("NVIDIA ", card.name));
  target.set_memory_bytes(card.memory_gib << 30);
  for (const auto& [attribute, value] : attributes)
    (*target.mutable_attributes())[attribute] = value;
  return target;
}

}  // namespace

std::optional<ipc::Target> NvidiaTarget(const std::string& architecture) {
  for (const Card& card : kCards) {
    const std::string plain = absl::StrCat("sm_", card.version);
    if (architecture == plain || (card.version >= 90 && architecture == plain + "a") ||
        (card.version >= 100 && architecture == plain + "f")) {
      return DescribeCard(card, architecture);
    }
  }
  return std::nullopt;
}

std::vector<std::string> NvidiaArchitectures() {
  std::vector<std::string> names;
  for (const Card& card : kCards) names.push_back(absl::StrCat("sm_", card.version));
  return names;
}

}  // namespace kernelgate
