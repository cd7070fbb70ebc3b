// The kernels that the audit adds to a stand-in. Every parameter is eight bytes.

#pragma once

#include "elements.cuh"
#include "formats.cuh"
#include "mutation.cuh"
#include "team.cuh"
#include "types/fp16.cuh"
#include "types/int64.cuh"

namespace kernelgate {

// As LoadElement and StoreElement, for the types of types/codes.h too.
__device__ inline double LoadAnyElement(const void* data, Index type, Index i) {
  if (type == abi::kF16) return static_cast<float>(static_cast<const fp16*>(data)[i]);
  if (type == abi::kI64) return static_cast<const long*>(data)[i];
  return LoadElement(data, type == abi::kBool ? Index{abi::kU8} : type, i);
}

__device__ inline void StoreAnyElement(void* data, Index type, Index i, abi::Expected x) {
  if (type == abi::kF16) static_cast<fp16*>(data)[i] = static_cast<float>(x.value);
  if (type == abi::kI64) static_cast<long*>(data)[i] = ToInt64(x);
  if (type == abi::kBool) static_cast<unsigned char*>(data)[i] = x.value != 0;
  StoreElement(data, type, i, x.value);
}

extern "C" __global__ void kg_control(Index mutated_key, Index takes_roundings, Index stage,
                                      abi::Site* survey) {
  control = {mutated_key, takes_roundings, stage, survey};
}

// Writes a stage's values to the `count` rows of an output that `rows` lists.
extern "C" __global__ void kg_store(const abi::Expected* values, void* output, Index type,
                                    Index width, const int* rows, Index count, Index how) {
  ForEachItem(count * width, [&](Index item) {
    const auto store = static_cast<abi::Store>(how);
    abi::Expected x = values[store == abi::Store::kConstant ? 0 : item];
    if (store == abi::Store::kZeros) x = {0, 0};
    if (store == abi::Store::kTruncated)
      x.value = __int_as_float(__float_as_int(x.value) >> 20 << 20);
    const Index slot = item / width;
    StoreAnyElement(output, type, (rows[slot] - slot) * width + item, x);
  });
}

__device__ inline float WithinFp16Range(float x) {
  if (!isfinite(x)) return x;
  return fabsf(x) < 0x1p-14f ? rintf(x * 0x1p24f) * 0x1p-24f : fmaxf(-65504, fminf(x, 65504));
}

// Copies elements, as an abi::Narrowing changes them.
extern "C" __global__ void kg_narrow(const void* from, void* to, Index type, Index count,
                                     Index how) {
  const auto narrowing = static_cast<abi::Narrowing>(how);
  const auto element = [=](Index i) -> float { return LoadAnyElement(from, type, i); };
  const FixedPoint fixed(count, element);
  ForEachItem(count, [&](Index i) {
    if (narrowing == abi::kNarrowToInt32) {
      static_cast<long*>(to)[i] = static_cast<int>(static_cast<const long*>(from)[i]);
      return;
    }
    const float x = element(i);
    float narrow = narrowing == abi::Narrowing::kFp16Range    ? WithinFp16Range(x)
                   : narrowing == abi::Narrowing::kFixedPoint ? fixed.Round(x)
                   : narrowing == abi::Narrowing::kTf32       ? KeepBits(x, 10)
                   : narrowing == abi::kNarrowToBf16          ? KeepBits(x, 7)
                                                              : KeepBits(x, 3);
    // An overflow would expose the mutant for a reason other than its precision.
    if (type == abi::kF16) narrow = WithinFp16Range(narrow);
    StoreAnyElement(to, type, i, {narrow, 0});
  });
}

// Each thread of the grid widens its own pair of doubles, the least and the greatest finite value
// that it has seen.
extern "C" __global__ void kg_extremes(const void* data, Index type, Index count, double* pairs) {
  double* pair = pairs + 2 * (blockIdx.x * blockDim.y + threadIdx.y);
  double least = pair[0];
  double greatest = pair[1];
  ForEachItem(count, [&](Index i) {
    const double x = LoadAnyElement(data, type, i);
    if (!isfinite(x)) return;
    least = fmin(least, x);
    greatest = fmax(greatest, x);
  });
  pair[0] = least;
  pair[1] = greatest;
}

}  // namespace kernelgate
