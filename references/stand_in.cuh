// The kernels that the audit adds to a stand-in. Every parameter is eight bytes.

#pragma once

#include "elements.cuh"
#include "formats.cuh"
#include "mutation.cuh"
#include "team.cuh"

namespace kernelgate {

extern "C" __global__ void kg_control(Index mutated_key, Index takes_roundings, Index stage,
                                      abi::Site* survey) {
  control = {mutated_key, takes_roundings, stage, survey};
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

__device__ inline float WithinFp16Range(float x) {
  if (!isfinite(x)) return x;
  return fabsf(x) < 0x1p-14f ? rintf(x * 0x1p24f) * 0x1p-24f : fmaxf(-65504, fminf(x, 65504));
}

// Copies bf16 or fp32 elements, as an abi::Narrowing changes them.
extern "C" __global__ void kg_narrow(const void* from, void* to, Index type, Index count,
                                     Index how) {
  const auto narrowing = static_cast<abi::Narrowing>(how);
  const auto element = [=](Index i) -> float { return LoadElement(from, type, i); };
  const FixedPoint fixed(count, element);
  ForEachItem(count, [&](Index i) {
    const float x = element(i);
    StoreElement(to, type, i,
                 narrowing == abi::Narrowing::kFp16Range    ? WithinFp16Range(x)
                 : narrowing == abi::Narrowing::kFixedPoint ? fixed.Round(x)
                 : narrowing == abi::Narrowing::kTf32       ? KeepBits(x, 10)
                                                            : KeepBits(x, 3));
  });
}

// Each thread of the grid widens its own pair of doubles, the least and the greatest finite value
// that it has seen.
extern "C" __global__ void kg_extremes(const void* data, Index type, Index count, double* pairs) {
  double* pair = pairs + 2 * (blockIdx.x * blockDim.y + threadIdx.y);
  double least = pair[0];
  double greatest = pair[1];
  ForEachItem(count, [&](Index i) {
    const double x = LoadElement(data, type, i);
    if (!isfinite(x)) return;
    least = fmin(least, x);
    greatest = fmax(greatest, x);
  });
  pair[0] = least;
  pair[1] = greatest;
}

}  // namespace kernelgate
