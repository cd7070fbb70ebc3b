#include "blocks/linear.cuh"
#include "blocks/segments.cuh"

__device__ float generate_a(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "a", i, a.K);
  return Activation(random, "a", i, a.K, -4, 4);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "w", i, a.K, 2);
  return Weight(random, "w", i, a.K);
}

__device__ int generate_offsets(const Args& a, Random random, int i) {
  if (AtEdges(a)) return LopsidedStart(random, i, a.E, a.M);
  return SegmentStart(random, i, a.E, a.M, a.distribution == Distribution::even ? 0 : 0.5f);
}

__device__ Real expert(const Args& a, const Row& row, int) {
  if (!Step("the offsets")) return row.index * a.E / a.M;
  return SegmentOf(a.offsets, a.E, row.index);
}

__device__ Real c(const Args& a, const Row& row, int n) {
  const int e = row.expert[0].value;
  return Linear(a.a + row.index * a.K, a.w, e * a.N + n, a.K);
}
