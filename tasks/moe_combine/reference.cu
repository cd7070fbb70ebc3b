#include "blocks/edges.cuh"
#include "blocks/functions.cuh"

__device__ float generate_expert_out(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "expert", i, a.H);
  return Activation(random, "expert", i, a.H, -1, 1);
}

__device__ int generate_rows(const Args& a, Random random, int i) {
  if (a.distribution != Distribution::full && random("dropped", i).Chance(0.25f)) return -1;
  return Shuffled(random, "row", i, a.M * a.top_k);
}

__device__ float generate_weights(const Args& a, Random random, int i) {
  if (AtEdges(a)) return fmaxf(UnitValue(random("weight", i)), 0);
  return random("weight", i).Scale(-4, 0);
}

__device__ float generate_shared(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "shared", i, a.H);
  return Activation(random, "shared", i, a.H, -3, 0);
}

__device__ Real y(const Args& a, const Row& row, int h) {
  const Real routed = Sum(a.top_k, [&](int j) -> Real {
    const Index entry = row.index * a.top_k + j;
    if (a.rows[entry] < 0 && Step("the case of a dropped entry")) return 0;
    const Index from = Step("the gather") ? max(a.rows[entry], 0) : entry;
    return Product(Real(Step("the weights") ? a.weights[entry] : 1), a.expert_out[from * a.H + h]);
  });
  return WithResidual(Round<bf16>(routed), a.shared[row.index * a.H + h]);
}
