#include "blocks/edges.cuh"
#include "blocks/functions.cuh"
#include "blocks/linear.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "x", i, a.H);
  return Activation(random, "x", i, a.H, -2, 2);
}

__device__ float generate_w1(const Args& a, Random random, int i) {
  return Weight(random, "w1", i, a.H);
}

__device__ float generate_b1(const Args&, Random random, int i) {
  return random("b1", i).Normal() / 2;
}

__device__ float generate_w2(const Args& a, Random random, int i) {
  return Weight(random, "w2", i, a.I);
}

__device__ float generate_b2(const Args&, Random random, int i) {
  return random("b2", i).Normal() / 2;
}

__device__ Real hidden(const Args& a, const Row& row, int i) {
  const Real u = Linear(a.x + row.index * a.H, a.w1, Step("b1") ? Real(a.b1[i]) : 0, i, a.H);
  return Round<bf16>(Step("GELU") ? TanhGelu(u) : u);
}

__device__ Real y(const Args& a, const Row& row, int h) {
  return Linear(row.hidden, a.w2, Step("b2") ? Real(a.b2[h]) : 0, h, a.I);
}
