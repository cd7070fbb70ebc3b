#include "blocks/edges.cuh"
#include "blocks/functions.cuh"
#include "blocks/linear.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "x", i, a.H);
  return Activation(random, "x", i, a.H, -2, 2);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return Weight(random, "w", i, a.H);
}

__device__ Real y(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * a.H;
  return Swiglu(Linear(x, a.w, i, a.H), Linear(x, a.w, a.I + i, a.H));
}
