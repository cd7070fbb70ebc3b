#include "compiler/record/occupancy.h"

#include <cuda_occupancy.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "compiler/frontends/hip/occupancy.h"
#include "devices/hip/chips.h"
#include "devices/target.h"

namespace kernelgate {

int BlocksPerMultiprocessor(const ipc::Target& target, const KernelResources& kernel,
                            uint64_t threads, uint64_t dynamic_shared_bytes) {
  if (hip::IsAmd(target)) return hip::BlocksPerComputeUnit(kernel, threads, dynamic_shared_bytes);
  const auto get = [&target](CUdevice_attribute attribute) {
    return static_cast<int>(Attribute(target, attribute));
  };
  cudaOccDeviceProp device;
  device.computeMajor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  device.computeMinor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  device.maxThreadsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  device.maxThreadsPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  device.regsPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  device.regsPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR);
  device.warpSize = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  device.sharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
  device.sharedMemPerMultiprocessor = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
  device.numSms = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  device.sharedMemPerBlockOptin = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  device.reservedSharedMemPerBlock = get(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK);

  cudaOccFuncAttributes function;
  function.maxThreadsPerBlock = device.maxThreadsPerBlock;
  function.numRegs = static_cast<int>(kernel.registers);
  function.sharedSizeBytes = kernel.static_shared_bytes;
  function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  function.numBlockBarriers = 1;

  if (threads > static_cast<uint64_t>(device.maxThreadsPerBlock)) return 0;
  const cudaOccDeviceState state;
  cudaOccResult result = {};
  const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &device, &function, &state, static_cast<int>(threads), dynamic_shared_bytes);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : 0;
}

int ClustersThatSurelyFit(const ipc::Target& target, uint64_t size) {
  // Groups are made of pairs, and on average have at least this many before any are fused off.
  constexpr uint64_t kGroupSize = 16;
  const uint64_t count = Attribute(target, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  if (size <= 1) return static_cast<int>(count);
  const uint64_t left_over = CeilDiv(count, kGroupSize) * (size - (size % 2 == 0 ? 2 : 1));
  return static_cast<int>(std::max<uint64_t>(1, CeilDiv(count - std::min(count, left_over), size)));
}

}  // namespace kernelgate
