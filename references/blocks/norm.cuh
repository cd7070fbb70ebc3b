// RMS and layer normalisation. The reductions are for stages of the TEAM form.

#pragma once

#include "functions.cuh"
#include "inputs.cuh"

// The smallest rows have a mean square below eps, so leaving eps out shows.
__device__ inline float NormInput(Random random, Purpose purpose, int i, int width) {
  return Activation(random, purpose, i, width, -11, 6);
}

// The same, but each row's mean is a few times its spread.
__device__ inline float OffsetNormInput(Random random, Purpose purpose, int i, int width) {
  const Draw row = RowDraw(random, purpose, i / width);
  return (WithOutliers(random(purpose, i)) + 2 * row.Normal()) * row.Scale(-11, 6);
}

// An addend at the scale of the same row of NormInput.
__device__ inline float NormAddend(Random random, Purpose purpose, int i, int width) {
  return random("addend", i).Normal() * RowDraw(random, purpose, i / width).Scale(-11, 6);
}

template <typename X>
__device__ Real MeanSquare(const X* x, int count) {
  return SumOfPositives(count, [=](int i) { return Squared(x[i]); }) / count;
}

template <typename X>
__device__ Real InverseRms(const X* x, int count, float eps) {
  return Rsqrt(MeanSquare(x, count) + (Step("eps") ? eps : 0));
}

// x * inverse * weight, each product rounded to bf16.
__device__ inline Real Normalised(Real x, Real inverse, Real weight) {
  const Real unit = Step("the normalisation") ? Round<bf16>(x * inverse) : x;
  return Round<bf16>(Step("the norm's weight") ? unit * weight : unit);
}

__device__ inline Real Mean(const bf16* x, int count) {
  if (!Step("the mean")) return 0;
  return Sum(count, [=](int i) { return x[i]; }) / count;
}

// The least stable usual form of the variance is the mean square less the squared mean.
__device__ inline Real InverseDeviation(const bf16* x, int count, Real mean, float eps) {
  return Rsqrt(MeanSquare(x, count) - Squared(mean) + (Step("eps") ? eps : 0));
}

__device__ inline Real LayerNormalised(Real x, Real mean, Real inverse, Real weight, Real bias) {
  return Round<bf16>(Normalised(x - mean, inverse, weight) + (Step("the norm's bias") ? bias : 0));
}
