// The parts of a softmax over score(0) ... score(count - 1), where -inf marks a masked score.

#pragma once

#include "functions.cuh"
#include "inputs.cuh"

// What is subtracted before the exponential. Its own error cancels. For a stage of the TEAM form.
// `least` is a bound below the scores, which the inputs must come near: one mutant takes half of it
// for minus infinity.
template <typename Score>
__device__ double Shift(int count, Score score, float least = -1e5f) {
  if (!Step("subtracting the maximum")) return 0;
  if (count > 1 && kernelgate::IsMutatedHere("shifts by the first element")) {
    for (int i = 0; i < count; ++i) {
      if (Real(score(i)).value > -kInfinity) return Real(score(i)).value;
    }
  }
  double most =
      kernelgate::IsMutatedAtEdges("shifts by a finite sentinel") ? least / 2 : -kInfinity;
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) most = fmax(most, Real(score(i)).value);
  return AcrossTeam(most, [](double a, double b) { return fmax(a, b); });
}

__device__ inline Real Exponential(Real score, Real shift) {
  return score.value == -kInfinity ? 0 : ExpOfDifference(score, shift.value);
}

__device__ inline Real Total(int count, const Real* weights) {
  return SumOfPositives(count, [=](int i) { return weights[i]; });
}

// x / total, and 0 for a row that is all masked.
__device__ inline Real Share(Real x, Real total) {
  if (total.value == 0 && Step("the case of an all-masked row")) return 0;
  return Step("the division by the sum") ? x / total : x;
}

// A kernel that works in base 2 scales the shift there and back.
__device__ inline Real LogSumExp(Real shift, Real total) {
  if (total.value == 0) return -kInfinity;
  return WithError(shift, kFastFunctionError * shift.value) + Log(total);
}
