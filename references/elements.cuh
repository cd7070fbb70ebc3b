// Reads and writes the elements of a buffer whose abi::ElementType is known only at run time.

#pragma once

#include "bf16.cuh"
#include "formats.cuh"
#include "team.cuh"

namespace kernelgate {

__device__ inline double LoadElement(const void* data, Index type, Index i) {
  if (type == abi::kBf16) return static_cast<float>(static_cast<const bf16*>(data)[i]);
  if (type == abi::kF32) return static_cast<const float*>(data)[i];
  if (type == abi::kFp8) return static_cast<float>(static_cast<const e4m3*>(data)[i]);
  if (type == abi::kI8) return static_cast<const signed char*>(data)[i];
  if (type == abi::kU8) return static_cast<const unsigned char*>(data)[i];
  return static_cast<const int*>(data)[i];
}

__device__ inline void StoreElement(void* data, Index type, Index i, double value) {
  if (type == abi::kBf16) static_cast<bf16*>(data)[i] = value;
  if (type == abi::kF32) static_cast<float*>(data)[i] = value;
  if (type == abi::kFp8) static_cast<e4m3*>(data)[i] = value;
  if (type == abi::kI32) static_cast<int*>(data)[i] = value;
  if (type == abi::kI8 || type == abi::kU8) static_cast<char*>(data)[i] = static_cast<int>(value);
}

}  // namespace kernelgate
