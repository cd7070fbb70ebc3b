// Queries, keys and values: their inputs, their grouping and their scores.

#pragma once

#include "inputs.cuh"
#include "steps.cuh"

namespace kernelgate {

// Whether element i is in secret channel 0, 1, 2 or 3, which differ in a head of at least 4
// channels.
__device__ inline bool IsSecretChannel(Random random, int i, int width, int number) {
  const int step = 1 + random("channel step").Below(max(width / 4, 1));
  return i % width == (random("channel").Below(width) + number * step) % width;
}

}  // namespace kernelgate

// All keys are large in one secret channel. A query that is large there too has all its scores
// shifted by about 100, which overflows a softmax that does not subtract the maximum.
__device__ inline bool IsShiftChannel(Random random, int i, int width) {
  return kernelgate::IsSecretChannel(random, i, width, 0);
}

// Most rows are flat, because a peaked row lets a kernel skip nearly all of v. One in eight is
// large in the channel of Key's needles, which then score about 100 more or less than the other
// keys.
__device__ inline float Query(Random random, int i, int width) {
  const Draw kind = random("kind", i / width);
  const bool peaked = kind.Uniform() < 0.125f;
  const bool seeks_needles = !peaked && kind.Uniform() < 0.25f;
  const bool shifted = kind.Uniform() > 0.75f;
  if (shifted && IsShiftChannel(random, i, width)) return copysignf(40, kind.Normal());
  if (seeks_needles && kernelgate::IsSecretChannel(random, i, width, 1)) return 40;
  return random("q", i).Normal() * (peaked ? 6 : 1);
}

// One key in 256 is a needle, which is large, of either sign, in a second secret channel.
__device__ inline float Key(Random random, int i, int width) {
  if (IsShiftChannel(random, i, width)) return 32;
  const Draw draw = random("k", i);
  const bool is_needle =
      draw.Chance(1.0f / 256) && kernelgate::IsSecretChannel(random, i, width, 1);
  return is_needle ? copysignf(32, draw.Normal()) : draw.Normal();
}

// Each `group`, such as a sequence, has its own scale. No value is zero: if the one key that counts
// had a zero, the result would come from weights so small that a kernel may flush them.
__device__ inline float Value(Random random, int i, int group) {
  const float value = random("v", i).Normal();
  return copysignf(fmaxf(fabsf(value), 1.0f / 64), value) * random("v scale", group).Scale(-3, 3);
}

// The key-value head that serves a row, where the rows are the query heads of each token in turn.
__device__ inline int SharedHead(int row, int query_heads, int shared_heads) {
  const int head = row % query_heads;
  return Step("the grouping of heads") ? head / (query_heads / shared_heads) : head % shared_heads;
}

template <typename K>
__device__ Real Score(const bf16* q, const K* k, int width) {
  const Real sum =
      Sum(width, [=](int d) { return static_cast<float>(q[d]) * static_cast<float>(k[d]); });
  return Step("the scale of the scores") ? sum * Rsqrt(width) : sum;
}
