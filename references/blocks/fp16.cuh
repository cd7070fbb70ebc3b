// The type fp16, with Round<fp16> and its products. A task with an fp16 buffer has this already.

#pragma once

#include "../reference.cuh"
#include "../types/fp16.cuh"

using kernelgate::fp16;

template <>
inline constexpr double kRoundoff<fp16> = 0x1p-11;

// Below 2^-14 the steps stop shrinking, so the error is up to 2^-25 whatever the value. But it is
// never more than the value itself, and so a zero stays exact.
template <>
__device__ inline Real Round<fp16>(Real x) {
  if constexpr (kernelgate::kIsStandIn) {
    const float value = x.value;
    if (kernelgate::IsMutatedHere("rounds to bf16")) return kernelgate::KeepBits(value, 7);
    return kernelgate::TakesRoundings() ? static_cast<float>(fp16(value)) : value;
  }
  const double size = fabs(x.value);
  const double subnormal = fmin(0x1p-25, 2 * (size + sqrt(x.variance)));
  return WithError(x, fmax(kRoundoff<fp16> * size, subnormal));
}

// That of two fp16 is exact in fp32.
__device__ inline Real Product(fp16 a, fp16 b) {
  return static_cast<float>(a) * static_cast<float>(b);
}
__device__ inline Real Product(Real a, fp16 b) {
  const double factor = static_cast<float>(b);
  return {a.value * factor, a.variance * Square(factor)};
}

template <typename A>
__device__ Real Dot(int count, const A* a, const fp16* b, Index b_stride = 1) {
  return Sum(count, [=](int i) { return Product(a[i], b[i * b_stride]); });
}
