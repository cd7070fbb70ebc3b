#include "blocks/attention.cuh"
#include "blocks/head_edges.cuh"

__device__ float generate_q(const Args& a, Random random, int i) {
  if (AtEdges(a)) return UnscaledEdgeQuery(random, i, 128);
  return Query(random, i, 128);
}

__device__ float generate_k(const Args& a, Random random, int i) {
  if (AtEdges(a)) return UnscaledEdgeKey(random, i, 128) / a.k_scale;
  return Key(random, i, 128) / a.k_scale;
}

__device__ float generate_v(const Args& a, Random random, int i) {
  return Value(random, i, i / (a.S * a.HKV * 128)) / a.v_scale;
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
  if (s >= KeyCount(a, row)) return 0;
  return Score(a.q + row.index * 128, a.k + Position(a, row, s), 128) *
         (Step("k's scale") ? a.k_scale : 1);
}

__device__ Real out(const Args& a, const Row& row, int d) {
  const Real mean = Attend(a, row, [&](int s) { return bf16(a.v[Position(a, row, s) + d]); });
  return Round<bf16>(mean * (Step("v's scale") ? a.v_scale : 1));
}
