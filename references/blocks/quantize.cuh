// Quantisation to FP8 and FP4.

#pragma once

#include "functions.cuh"
#include "inputs.cuh"

using kernelgate::e4m3;

constexpr float kLargestFp8 = 448;

// A factor for element i. One block of `width` in 16 is all zero, and one in 8 peaks at one of its
// ends, where a reduction is most often cut short.
__device__ inline float BlockShape(Random random, int i, int width) {
  const int kind = random("block", i / width).Below(16);
  if (kind == 0) return 0;
  return (kind == 1 && i % width == 0) || (kind == 2 && i % width == width - 1) ? 16 : 1;
}

// Activations in which each block has its own scale and shape.
__device__ inline float BlockedActivation(Random random, int i, int width, int low, int high) {
  return Activation(random, "x", i, width, low, high) * BlockShape(random, i, width);
}

// The largest size, with the largest noise. For a stage of the TEAM form.
template <typename X>
__device__ Real LargestSize(const X* x, int count) {
  double size = 0;
  double variance = 0;
  count = Terms(count);
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    size = fmax(size, fabs(Real(x[i]).value));
    variance = fmax(variance, Real(x[i]).variance);
  }
  const auto greater = [](double a, double b) { return fmax(a, b); };
  return {AcrossTeam(size, greater), AcrossTeam(variance, greater)};
}

namespace kernelgate {

// Engines put the least scale anywhere from 0 up to this, which is vLLM's.
constexpr float kHighestLeastScale = 1.0f / (448 * 512);

// The least scale that a kernel which wrote `submitted` may have had.
__device__ inline float LeastScale(float submitted) {
  if (kIsStandIn) return kHighestLeastScale * (Step("the limit on the least scale") ? 1 : 64);
  return fminf(fmaxf(submitted, 0), kHighestLeastScale);
}

}  // namespace kernelgate

// max(largest size / 448, least), for any `least` from 0 to 1 / (448 * 512). `submitted` is the
// scale that the kernel wrote.
__device__ inline Real Fp8Scale(const Real* x, int count, float submitted) {
  return Greater(LargestSize(x, count) / kLargestFp8, kernelgate::LeastScale(submitted));
}

// max(largest size / 448, 2^-18)
__device__ inline Real Fp8Scale(const Real* x, int count) {
  const Real scale = LargestSize(x, count) / kLargestFp8;
  return Step("the least scale") ? Greater(scale, 0x1p-18) : scale;
}

// Before it is rounded to FP8, which the comparison allows for. A scale of zero has passed its own
// check only if all the values are zero within their noise.
__device__ inline Real Fp8Code(Real x, float submitted_scale) {
  if (submitted_scale == 0) return 0;
  return Step("the division by the scale") ? x / submitted_scale : x;
}

// Two E2M1 codes in a byte, the first in its low half.
__device__ inline int PackFp4(float first, float second) {
  const auto code = [](float x) {
    const float size = Step("ties to even") ? fabsf(x) : fabsf(x) * (1 + 0x1p-22f);
    return signbit(x) << 3 | kernelgate::kE2m1.Encode(size);
  };
  return code(first) | code(second) << 4;
}
