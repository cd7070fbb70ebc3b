#include "blocks/edges.cuh"
#include "blocks/norm.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "x", i, a.N);
  return NormInput(random, "x", i, a.N);
}

__device__ float generate_gain(const Args&, Random random, int i) {
  return random("gain", i).Normal();
}

__device__ Real inverse_length(const Args& a, const Row& row, int) {
  const bf16* x = a.x + row.index * a.N;
  const Real squares = SumOfPositives(a.N, [=](int n) { return Squared(x[n]); });
  return Rsqrt(Step("eps") ? squares + a.eps : squares);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  const Real unit = Real(a.x[row.index * a.N + n]) * row.inverse_length[0];
  return Round<bf16>(Step("the gain") ? unit * a.gain[n] : unit);
}
