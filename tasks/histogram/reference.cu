#include "blocks/inputs.cuh"
#include "blocks/tally.cuh"

__device__ int generate_keys(const Args& a, Random random, int i) {
  const Draw draw = random("key", i);
  return a.distribution == Distribution::even ? draw.Below(a.bins) : Skewed(random, draw, a.bins);
}

__device__ void counts(const Args& a, const Row& row, int item) {
  Tally<int>(
      a.keys, Terms(a.n), a.bins, item, [](int) { return 1; }, row.counts);
}
