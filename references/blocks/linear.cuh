// Matrix products, for stages of the TEAM form.

#pragma once

#include "steps.cuh"

// Element n of x times the transpose of w, which is [N, K], rounded to bf16.
template <typename X>
__device__ Real Linear(const X* x, const bf16* w, int n, int K) {
  return Round<bf16>(Dot(K, x, w + Index{n} * K));
}

template <typename X>
__device__ Real Linear(const X* x, const bf16* w, Real bias, int n, int K) {
  return Round<bf16>(Linear(x, w, n, K) + bias);
}

// A sum of integers, which no order changes.
template <typename Term>
__device__ double ExactSum(int count, Term term) {
  if constexpr (kernelgate::kIsStandIn) {
    // fp32 is exact for up to 1,024 products of int8.
    return count > 1024 && kernelgate::IsMutatedAtEdges("sums integers in fp32")
               ? kernelgate::SerialSum<float>(count, term)
               : kernelgate::SerialSum<double>(count, term);
  }
  Index sum = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) sum += term(i);
  return TeamSum(sum);
}

// A sum of products of two FP8 values. Hopper's tensor cores add 32 at a time, and cut each of them
// 13 bits below the largest of them or the running sum. A cut is uniform, which gives the third.
template <typename Term>
__device__ Real Fp8Sum(int count, Term term) {
  if constexpr (kernelgate::kIsStandIn) return Sum(count, term);
  double sum = 0;
  double squares = 0;
  double variance = 0;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    const Real x = term(i);
    sum += x.value;
    variance += x.variance;
    squares = fma(x.value, x.value, squares);
  }
  sum = TeamSum(sum);
  squares = TeamSum(squares);
  return {sum, TeamSum(variance) + 0x1p-26 * (count + 32) / 3 * (squares + Square(sum))};
}
