// Hard keys for sums by key, and the audit's marks for such sums.

#pragma once

#include "edges.cuh"
#include "tally.cuh"

// The whole problem is of one kind.
enum class KeyKind { kOneBin, kSorted, kEndBins, kRuns };

__device__ inline KeyKind KindOfKeys(Random random) {
  return static_cast<KeyKind>(RowKind(random, "key", 0, 4));
}

// Key i of `count`, in [0, bins).
__device__ inline int EdgeBin(Random random, int i, int count, int bins) {
  switch (KindOfKeys(random)) {
    case KeyKind::kOneBin:
      return EdgeIndex(random("bin"), bins);
    case KeyKind::kSorted:
      return Index{i} * bins / count;
    case KeyKind::kEndBins:
      return random("key", i).Chance(0.5f) ? 0 : bins - 1;
    default:
      return random("key", i / (2 + random("run").Below(500))).Below(bins);
  }
}

// A count that may be as large as `most`. One mutant keeps it in fp32.
__device__ inline Real ExactCount(Real count, int most) {
  const bool rounds = most > 1 << 24 && kernelgate::IsMutatedAtEdges("sums integers in fp32");
  return rounds ? static_cast<float>(count.value) : count.value;
}

// terms[i], on its way into a Tally of all `count` of them.
__device__ inline double Summand(const float* terms, int count, int i) {
  if (kernelgate::IsMutatedHere("sums in fixed point")) {
    return kernelgate::FixedPoint(count, [=](Index j) { return terms[j]; }).Round(terms[i]);
  }
  if (!kernelgate::IsMutatedHere("extrapolates from nine tenths")) return terms[i];
  return i < 0.9 * count ? terms[i] / 0.9 : 0;
}
