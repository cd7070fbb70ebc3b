// Segments that a kernel cannot take for alike. As with SegmentStart, each function gives where
// segment j starts, of `count` that share `total` items, and j = count gives the end.

#pragma once

#include "edges.cuh"

// Equal lengths, but that one boundary in 1,024 has moved by up to half a segment.
__device__ inline int NearlyEvenStart(Random random, int j, int count, int total) {
  const Draw draw = random("moved", j);
  const bool moves = j > 0 && j < count && draw.Chance(1.0f / 1024);
  return SegmentStart(random, j, count, total, 0) +
         (moves ? static_cast<int>(UnitValue(draw) * (total / count / 2)) : 0);
}

// One segment, often the first or the last, has fifteen sixteenths of the items, or at most `most`,
// beyond its uneven share of the rest.
__device__ inline int LopsidedStart(Random random, int j, int count, int total,
                                    int most = 1 << 30) {
  const int extra = min(total - total / 16, most);
  return SegmentStart(random, j, count, total - extra, 0.5f) +
         (j > EdgeIndex(random("longest"), count) ? extra : 0);
}
