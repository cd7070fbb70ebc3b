#include "blocks/edges.cuh"
#include "blocks/functions.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "x", i, a.T);
  return Activation(random, "x", i, a.T, -4, 3);
}

__device__ float generate_alpha(const Args&, Random random, int i) {
  return random("alpha", i).Scale(-2, 3);
}

__device__ Real y(const Args& a, const Row& row, int t) {
  const int c = Step("each channel's own alpha") ? static_cast<int>(row.index) % a.C : 0;
  return Round<bf16>(Snake(a.x[row.index * a.T + t], float(a.alpha[c])));
}
