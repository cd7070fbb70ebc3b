// Queries, keys and values: their inputs, their grouping and their scores.

#pragma once

#include "inputs.cuh"
#include "steps.cuh"

// All keys are large in one secret channel. A query that is large there too has all its scores
// shifted by about 100, which overflows a softmax that does not subtract the maximum.
__device__ inline bool IsShiftChannel(Random random, int i, int width) {
  return i % width == random("channel").Below(width);
}

// Most rows are flat, because a peaked row lets a kernel skip nearly all of v.
__device__ inline float Query(Random random, int i, int width) {
  const Draw kind = random("kind", i / width);
  const bool peaked = kind.Uniform() < 0.125f;
  const bool shifted = kind.Uniform() > 0.75f;
  if (shifted && IsShiftChannel(random, i, width)) return copysignf(40, kind.Normal());
  return random("q", i).Normal() * (peaked ? 6 : 1);
}

__device__ inline float Key(Random random, int i, int width) {
  return IsShiftChannel(random, i, width) ? 32 : random("k", i).Normal();
}

// Each `group`, such as a sequence, has its own scale.
__device__ inline float Value(Random random, int i, int group) {
  return random("v", i).Normal() * random("v scale", group).Scale(-3, 3);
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
