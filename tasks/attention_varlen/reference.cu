#include "blocks/attention.cuh"
#include "blocks/head_edges.cuh"
#include "blocks/segments.cuh"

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
  return Value(random, i, i / 128 % a.HKV);
}

__device__ int generate_starts(const Args& a, Random random, int i) {
  if (AtEdges(a)) return LopsidedStart(random, i, a.B, a.M);
  return SegmentStart(random, i, a.B, a.M, 0.5f);
}

__device__ Real first(const Args& a, const Row& row, int) {
  if (!Step("the bounds of the sequences")) return 0;
  return a.starts[SegmentOf(a.starts, a.B, row.index / a.HQ)];
}

__device__ int KeyCount(const Args& a, const Row& row) {
  const int m = static_cast<int>(row.index) / a.HQ;
  const int end = Step("the causal mask") ? m + 1 : a.starts[SegmentOf(a.starts, a.B, m) + 1];
  return end - static_cast<int>(row.first[0].value);
}

// Where the sequence's token s starts in k and v, for this row's head.
__device__ int Position(const Args& a, const Row& row, int s) {
  const int token = static_cast<int>(row.first[0].value) + s;
  return (token * a.HKV + SharedHead(row.index, a.HQ, a.HKV)) * 128;
}

__device__ Real score(const Args& a, const Row& row, int s) {
  return s < KeyCount(a, row) ? Score(a.q + row.index * 128, a.k + Position(a, row, s), 128) : 0;
}

__device__ Real out(const Args& a, const Row& row, int d) {
  return Attend(a, row, [&](int s) { return a.v[Position(a, row, s) + d]; });
}

// Where a row's scores are all large, their errors may all lean one way.
__device__ Real lse(const Args&, const Row& row, int) {
  const double shared_error = sqrt(kernelgate::SumVariance(128, 0, row.largest[0].value));
  return WithError(LogSumExp(row.largest[0], row.total[0]), shared_error);
}
