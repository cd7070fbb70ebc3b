// The kernels that the audit adds to a stand-in. Every parameter is eight bytes.

#pragma once

#include "bf16.cuh"
#include "formats.cuh"
#include "mutation.cuh"
#include "team.cuh"

namespace kernelgate {

extern "C" __global__ void kg_control(Index mutated_key, Index takes_roundings, Index stage,
                                      abi::Site* survey) {
  control = {mutated_key, takes_roundings, stage, survey};
}

__device__ inline void StoreElement(void* data, Index type, Index i, double value) {
  if (type == abi::kBf16) static_cast<bf16*>(data)[i] = value;
  if (type == abi::kF32) static_cast<float*>(data)[i] = value;
  if (type == abi::kFp8) static_cast<e4m3*>(data)[i] = value;
  if (type == abi::kI32) static_cast<int*>(data)[i] = value;
  if (type == abi::kI8 || type == abi::kU8) static_cast<char*>(data)[i] = static_cast<int>(value);
}

// Writes a stage's values to the `count` rows of an output that `rows` lists.
extern "C" __global__ void kg_store(const abi::Expected* values, void* output, Index type,
                                    Index width, const int* rows, Index count, Index how) {
  ForEachItem(count * width, [&](Index item) {
    const auto store = static_cast<abi::Store>(how);
    double value = values[store == abi::Store::kConstant ? 0 : item].value;
    if (store == abi::Store::kZeros) value = 0;
    if (store == abi::Store::kTruncated) value = __int_as_float(__float_as_int(value) >> 20 << 20);
    const Index slot = item / width;
    StoreElement(output, type, (rows[slot] - slot) * width + item, value);
  });
}

// Copies bf16 or fp32 elements, rounded to `bits` bits after the point.
extern "C" __global__ void kg_narrow(const void* from, void* to, Index type, Index count,
                                     Index bits) {
  ForEachItem(count, [&](Index i) {
    const float value = type == abi::kF32 ? static_cast<const float*>(from)[i]
                                          : static_cast<float>(static_cast<const bf16*>(from)[i]);
    StoreElement(to, type, i, KeepBits(value, bits));
  });
}

}  // namespace kernelgate
