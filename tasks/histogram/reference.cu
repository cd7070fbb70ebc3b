#include "blocks/tally_edges.cuh"

__device__ int generate_keys(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeBin(random, i, a.n, a.bins);
  const Draw draw = random("key", i);
  return a.distribution == Distribution::even ? draw.Below(a.bins) : Skewed(random, draw, a.bins);
}

__device__ void tally(const Args& a, const Row& row, int item) {
  Tally<int>(
      a.keys, Terms(a.n), a.bins, item, [](int) { return 1; }, row.tally);
}

__device__ Real counts(const Args& a, const Row& row, int bin) {
  return ExactCount(row.tally[bin], a.n);
}
