#include "blocks/edges.cuh"
#include "blocks/softmax.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeLogit(random, i / a.N, i % a.N, a.N);
  return Logit(random, i, a.N);
}

__device__ Real largest(const Args& a, const Row& row, int) {
  return Shift(a.N, [&](int n) { return a.x[row.index * a.N + n]; });
}

__device__ Real weight(const Args& a, const Row& row, int n) {
  return Exponential(a.x[row.index * a.N + n], row.largest[0]);
}

__device__ Real total(const Args& a, const Row& row, int) { return Total(a.N, row.weight); }

// Logits take few distinct values, so the roundings of their exponentials are far from independent,
// and are allowed only after the sum.
__device__ Real y(const Args&, const Row& row, int n) {
  return Round<bf16>(Share(Round<bf16>(row.weight[n]), row.total[0]));
}
