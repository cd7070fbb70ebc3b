#include "blocks/edges.cuh"
#include "blocks/softmax.cuh"

// Padding alone seldom masks a whole row, since that takes about as many queries as keys.
__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return 8 * EdgeLogit(random, i / a.S, i % a.S, a.S);
  const bool masked =
      random("masked", i).Chance(1.0f / 16) || RowDraw(random, "masked", i / a.S).Chance(0.125f);
  return a.distribution == Distribution::padded && masked ? -kInfinity : 8 * Logit(random, i, a.S);
}

__device__ int generate_padding(const Args& a, Random random, int i) {
  return a.distribution == Distribution::padded ? a.S - RaggedLength(random, i, a.B, a.S) : 0;
}

__device__ Real Score(const Args& a, const Row& row, int s) {
  const int query = row.index;
  if (s < a.padding[query / (a.H * a.M)] && Step("the padding")) return -kInfinity;
  if (s > a.S - a.M + query % a.M && Step("the causal mask")) return -kInfinity;
  return Real(a.x[row.index * a.S + s]) * (Step("the scale") ? a.scale : 1);
}

__device__ Real largest(const Args& a, const Row& row, int) {
  return Shift(a.S, [&](int s) { return Score(a, row, s); });
}

__device__ Real weight(const Args& a, const Row& row, int s) {
  return Exponential(Score(a, row, s), row.largest[0]);
}

__device__ Real total(const Args& a, const Row& row, int) { return Total(a.S, row.weight); }

__device__ Real y(const Args&, const Row& row, int s) {
  return Round<bf16>(Share(Round<bf16>(row.weight[s]), row.total[0]));
}
