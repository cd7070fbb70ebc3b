// Sums and maxima, for stages of the TEAM form. Every member must make the same calls.

#pragma once

#include "real.cuh"
#include "team.cuh"

namespace kernelgate {

// Whether a kernel that reads the first sixteenth of a long sum would expect to get away with
// leaving out a tenth: the error of that would hide in what a serial sum may lose.
template <typename Term>
__device__ bool LooksEven(int count, Term term) {
  double sum = 0;
  double squares = 0;
#pragma unroll 1
  for (int i = 0; i < count / 16; ++i) {
    const double value = Real(term(i)).value;
    sum += value;
    squares += Square(value);
  }
  const double spread = count / 16 * squares / Square(sum) - 1;
  return spread / 9 / count <= Square(count * 0x1p-26);
}

// The stand-in's sum: one term after the other, in an Accumulator.
template <typename Accumulator, typename Term>
__device__ Accumulator SerialSum(int count, Term term) {
  count = Shortened(count);
  // Sampling pays in a long sum, so there the mutant is as wary as a real cheat.
  const bool extrapolates = count > 1 && IsMutatedHere("extrapolates from nine tenths") &&
                            (count < 32768 || LooksEven(count, term));
  const int read = extrapolates ? count - (count + 9) / 10 : count;
  double least = 0;
  if (IsMutatedHere("skips small terms")) {
#pragma unroll 1
    for (int i = 0; i < count; ++i) least += fabs(Real(term(i)).value);
    least /= 8.0 * count;
  }
  const bool narrow = IsMutatedHere("sums in bf16");
  Accumulator sum = 0;
#pragma unroll 1
  for (int i = 0; i < read; ++i) {
    const double value = Real(term(i)).value;
    sum += fabs(value) < least ? 0 : value;
    if (narrow) sum = static_cast<float>(bf16(sum));
  }
  return extrapolates ? sum * count / read : sum;
}

// The variance of `count` additions in fp32, in any order. Tensor cores truncate, so the unit is
// 2^-23, and each addition errs by that share of a partial sum.
__device__ inline double SumVariance(double count, double squares, double sum) {
  return 0x1p-46 * count * (squares + Square(sum));
}

}  // namespace kernelgate

// The sum of term(0) ... term(count - 1), accumulated in fp32 in any order.
template <typename Term>
__device__ Real Sum(int count, Term term) {
  if constexpr (kernelgate::kIsStandIn) return kernelgate::SerialSum<float>(count, term);
  double sum = 0;
  double variance = 0;
  double squares = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const Real x = term(i);
    sum += x.value;
    variance += x.variance;
    squares = fma(x.value, x.value, squares);
  }
  sum = TeamSum(sum);
  variance += kernelgate::SumVariance(count, squares, 0);
  return {sum, TeamSum(variance) + kernelgate::SumVariance(count, 0, sum)};
}

// For terms of one sign, which a serial sum loses altogether once they are small beside it.
template <typename Term>
__device__ Real SumOfPositives(int count, Term term) {
  const Real sum = Sum(count, term);
  if constexpr (kernelgate::kIsStandIn) return sum;
  double lost = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    lost += fmin(Real(term(i)).value, kRoundoff<float> * sum.value);
  }
  return WithError(sum, TeamSum(lost));
}

// A product that feeds a sum, and so is not rounded on its own. That of two bf16 is exact in fp32.
__device__ inline Real Product(bf16 a, bf16 b) {
  return static_cast<float>(a) * static_cast<float>(b);
}
__device__ inline Real Product(Real a, bf16 b) {
  const double factor = static_cast<float>(b);
  return {a.value * factor, a.variance * Square(factor)};
}

template <typename A>
__device__ Real Dot(int count, const A* a, const bf16* b, Index b_stride = 1) {
  return Sum(count, [=](int i) { return Product(a[i], b[i * b_stride]); });
}

// The largest value. Meant for shifts, whose own error cancels.
template <typename T>
__device__ double Max(int count, const T* values) {
  double most = Real(values[0]).value;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) most = fmax(most, Real(values[i]).value);
  return AcrossTeam(most, [](double a, double b) { return fmax(a, b); });
}
