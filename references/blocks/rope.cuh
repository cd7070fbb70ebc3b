// Rotary position embedding, in which element d of a head pairs with element d + half.

#pragma once

#include "steps.cuh"

// Element d of a rotated head, rounded to bf16. head(d) gives an element before the rotation.
template <typename Head>
__device__ Real Rotated(Head head, int d, int half, Real cosine, Real sine) {
  if (!Step("the rotation")) return Round<bf16>(head(d));
  const Real own = Real(head(d)) * cosine;
  return Round<bf16>(d < half ? own - Real(head(d + half)) * sine
                              : own + Real(head(d - half)) * sine);
}

// A row of a table holds 64 cosines and then 64 sines. The angles are random, so that a kernel
// cannot do without the table.
__device__ inline float CosSinTable(Random random, int i) {
  const float tangent = 2 * random("angle", i / 128 * 64 + i % 64).Normal();  // Of half the angle.
  const float value =
      (i % 128 < 64 ? 1 - tangent * tangent : 2 * tangent) / (1 + tangent * tangent);
  return fmaxf(-1, fminf(value, 1));
}

template <typename Head>
__device__ Real RotatedByTable(Head head, int d, const float* table, int position) {
  const float* row = table + Index{Step("the position") ? position : 0} * 128;
  return Rotated(head, d, 64, row[d % 64], row[64 + d % 64]);
}
