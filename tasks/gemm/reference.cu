#include "blocks/edges.cuh"
#include "blocks/linear.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "a", i, a.K);
  return Activation(random, "a", i, a.K, -4, 4);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "w", i, a.K, 2);
  return Weight(random, "w", i, a.K);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  return Linear(a.a + row.index * a.K, a.w, n, a.K);
}
