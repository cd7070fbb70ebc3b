#include "blocks/tally_edges.cuh"

__device__ int generate_keys(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeBin(random, i, a.n, a.bins);
  const Draw draw = random("key", i);
  return a.distribution == Distribution::even ? draw.Below(a.bins) : Skewed(random, draw, a.bins);
}

// A serial sum of one sign stops growing after about 2^23 terms, so only shorter ones have one
// sign.
__device__ float EdgeWeight(const Args& a, Random random, Draw draw, int bin) {
  const KeyKind kind = KindOfKeys(random);
  if (kind == KeyKind::kSorted) return UnitValue(draw) * (bin % 2 == 0 ? 0x1p-20f : 0x1p20f);
  if (kind == KeyKind::kOneBin || a.n > 1 << 22) return UnitValue(draw) * 0x1p30f;
  return (kind == KeyKind::kRuns ? -1 : 1) * (1 + draw.Uniform());
}

// About two weights are needles. More would hide the other weights of the popular bins.
__device__ float generate_weights(const Args& a, Random random, int i) {
  const Draw draw = random("weight", i);
  const int bin = generate_keys(a, random, i);
  if (AtEdges(a)) return EdgeWeight(a, random, draw, bin);
  const bool is_needle = random("needle", i).Below(a.n + 64) < 2;
  const float weight =
      is_needle ? copysignf(draw.Scale(14, 18), draw.Normal()) : WithOutliers(draw);
  return weight * random("scale", bin).Scale(-12, 12);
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
    return Step("the weights") ? Summand(a.weights, a.n, i) : 1;
  };
  Tally<double>(a.keys, Terms(a.n), a.bins, item, weight, row.totals);
}

__device__ Real sums(const Args&, const Row& row, int bin) {
  return SumFromTotals(row.counts[bin].value, row.totals[bin].value, row.squares[bin].value);
}
