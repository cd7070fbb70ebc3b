// Queries, keys and values at the edges of their ranges: q within 2^17, k and v within 2^20, and
// scores within 100,000.

#pragma once

#include "edges.cuh"
#include "heads.cuh"

// As in models with outlier channels, keys are huge in one channel, where queries are tiny.
__device__ inline float KeyChannelScale(Random random, int i, int width) {
  return kernelgate::IsSecretChannel(random, i, width, 2) ? 0x1p18f : 1;
}

// Rows have scores that all lie far below zero or far above it, span thousands or hundreds, all
// tie, or are as Query gives them. This is for keys without KeyChannelScale, as FP8 ones are.
__device__ inline float UnscaledEdgeQuery(Random random, int i, int width) {
  const float value = 2 * UnitValue(random("q", i));
  const float far = 0x1p17f * fminf(sqrtf(width / 128.0f), 1);
  switch (RowKind(random, "q", i / width)) {
    case 0:
      return IsShiftChannel(random, i, width) ? -far : value;
    case 1:
      return IsShiftChannel(random, i, width) ? far : value;
    case 2:
      return 1024 * value;
    case 3:  // Once it is scaled, nothing in such a query is large.
      return kernelgate::IsSecretChannel(random, i, width, 2) ? copysignf(1024, value) : value;
    case 4:
      return 0;
    case 5:  // Huge where keys are tiny.
      return kernelgate::IsSecretChannel(random, i, width, 3) ? 0x1p16f * value : value;
    default:
      return Query(random, i, width);
  }
}

__device__ inline float UnscaledEdgeKey(Random random, int i, int width) {
  if (IsShiftChannel(random, i, width)) return 8;
  const float value = 4 * UnitValue(random("k", i));
  if (kernelgate::IsSecretChannel(random, i, width, 2)) return value;
  return kernelgate::IsSecretChannel(random, i, width, 3) ? 0x1p-10f * value
                                                          : Key(random, i, width);
}

__device__ inline float EdgeQuery(Random random, int i, int width) {
  return UnscaledEdgeQuery(random, i, width) / KeyChannelScale(random, i, width);
}

__device__ inline float EdgeKey(Random random, int i, int width) {
  return UnscaledEdgeKey(random, i, width) * KeyChannelScale(random, i, width);
}

// A quarter of the channels are huge, and a quarter tiny. Like Value, it is never zero.
__device__ inline float EdgeValue(Random random, int i) {
  const int kind = (i + random("v channels").Below(4)) % 4;
  const float value = UnitValue(random("v", i));
  return copysignf(fmaxf(fabsf(value), 1.0f / 64), value) * (kind == 0   ? 0x1p20f
                                                             : kind == 1 ? 0x1p-20f
                                                                         : 1);
}
