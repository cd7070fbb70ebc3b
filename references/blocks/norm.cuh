// RMS and layer normalisation. The reductions are for stages of the TEAM form.

#pragma once

#include "functions.cuh"
#include "inputs.cuh"

// As in real models, some rows are massive in one secret channel, whose weight is small. Their
// other values are alike in size and hold a thirteenth of the squares, so skipping small terms
// shows.
__device__ inline bool IsMassiveRow(Random random, int row) {
  return random("massive", row).Chance(0.25f);
}

__device__ inline bool IsMassiveChannel(Random random, int i, int width) {
  return i % width == random("massive channel").Below(width);
}

__device__ inline float NormWeight(Random random, Purpose purpose, int i, int width) {
  return random(purpose, i).Normal() / (IsMassiveChannel(random, i, width) ? sqrtf(width) : 1);
}

// The smallest rows have a mean square below eps, so leaving eps out shows.
__device__ inline float NormScale(Random random, Purpose purpose, int row) {
  return RowDraw(random, purpose, row).Scale(-11, 6);
}

__device__ inline float MassiveRowValue(Random random, Draw draw, int i, int width) {
  const float size = IsMassiveChannel(random, i, width) ? sqrtf(12 * width) : 1;
  return copysignf(size * (0.875f + draw.Uniform() / 4), draw.Normal());
}

__device__ inline float NormInput(Random random, Purpose purpose, int i, int width) {
  const Draw draw = random(purpose, i);
  const bool massive = IsMassiveRow(random, i / width);
  return (massive ? MassiveRowValue(random, draw, i, width) : WithOutliers(draw)) *
         NormScale(random, purpose, i / width);
}

// An addend for the same row of NormInput, which leaves it its shape.
__device__ inline float NormAddend(Random random, Purpose purpose, int i, int width) {
  const float share = IsMassiveRow(random, i / width) ? 0.125f : 1;
  return random("addend", i).Normal() * share * NormScale(random, purpose, i / width);
}

// For a norm that subtracts the mean. Most rows have a mean of a few times their spread. In some,
// the small values all have one sign, so skipping them moves the mean. The rows of one `token`
// are of one kind.
__device__ inline float OffsetNormInput(Random random, Purpose purpose, int i, int width,
                                        int token) {
  const Draw draw = random(purpose, i);
  const float scale = NormScale(random, purpose, i / width);
  if (IsMassiveRow(random, token)) return MassiveRowValue(random, draw, i, width) * scale;
  if (random("sparse", token).Chance(0.33f)) {
    return (draw.Normal() > 0 ? 2 : 0.1f) * (0.75f + draw.Uniform() / 4) * scale;
  }
  return (WithOutliers(draw) + 2 * random("offset", i / width).Normal()) * scale;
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
