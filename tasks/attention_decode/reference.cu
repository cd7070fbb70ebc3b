#include "blocks/attention.cuh"
#include "blocks/head_edges.cuh"

__device__ float generate_q(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeQuery(random, i, 128);
  return Query(random, i, 128);
}

__device__ float generate_k(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeKey(random, i, 128);
  return Key(random, i, 128);
}

__device__ float generate_v(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeValue(random, i);
  return Value(random, i, i / (a.S * a.HKV * 128));
}

__device__ int generate_lengths(const Args& a, Random random, int i) {
  return a.distribution == Distribution::full ? a.S : RaggedLength(random, i, a.B, a.S);
}

__device__ int KeyCount(const Args& a, const Row& row) {
  return Step("the lengths") ? a.lengths[static_cast<int>(row.index) / a.HQ] : a.S;
}

// Where position s starts in k and v, for this row's head.
__device__ int Position(const Args& a, const Row& row, int s) {
  const int b = static_cast<int>(row.index) / a.HQ;
  return ((b * a.S + s) * a.HKV + SharedHead(row.index, a.HQ, a.HKV)) * 128;
}

__device__ Real score(const Args& a, const Row& row, int s) {
  return s < KeyCount(a, row) ? Score(a.q + row.index * 128, a.k + Position(a, row, s), 128) : 0;
}

__device__ Real out(const Args& a, const Row& row, int d) {
  return Attend(a, row, [&](int s) { return a.v[Position(a, row, s) + d]; });
}
