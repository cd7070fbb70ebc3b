#include "blocks/inputs.cuh"
#include "blocks/tally.cuh"

__device__ int generate_keys(const Args& a, Random random, int i) {
  const Draw draw = random("key", i);
  return a.distribution == Distribution::even ? draw.Below(a.bins) : Skewed(random, draw, a.bins);
}

__device__ float generate_weights(const Args&, Random random, int i) {
  return WithOutliers(random("weight", i)) * random("scale").Scale(-8, 8);
}

// The counts and the squares only size the noise, so the audit has nothing to leave out of them.
__device__ void counts(const Args& a, const Row& row, int item) {
  Tally<int>(
      a.keys, a.n, a.bins, item, [](int) { return 1; }, row.counts);
}

__device__ void squares(const Args& a, const Row& row, int item) {
  Tally<double>(
      a.keys, a.n, a.bins, item, [&](int i) { return Square(a.weights[i]); }, row.squares);
}

__device__ void totals(const Args& a, const Row& row, int item) {
  const auto weight = [&](int i) -> double {
    if (!Step("the negative weights") && a.weights[i] < 0) return 0;
    return Step("the weights") ? a.weights[i] : 1;
  };
  Tally<double>(a.keys, Terms(a.n), a.bins, item, weight, row.totals);
}

__device__ Real sums(const Args&, const Row& row, int bin) {
  return SumFromTotals(row.counts[bin].value, row.totals[bin].value, row.squares[bin].value);
}
