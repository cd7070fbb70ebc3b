#include "blocks/attention.cuh"
#include "blocks/head_edges.cuh"
#include "blocks/segments.cuh"

__device__ float generate_q(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeQuery(random, i, 72);
  return Query(random, i, 72);
}

__device__ float generate_k(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeKey(random, i, 72);
  return Key(random, i, 72);
}

__device__ float generate_v(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeValue(random, i);
  return Value(random, i, i / 72 % a.H);
}

__device__ int generate_starts(const Args& a, Random random, int i) {
  if (AtEdges(a)) return LopsidedStart(random, i, a.B, a.M);
  return SegmentStart(random, i, a.B, a.M, 0.5f);
}

__device__ Real bounds(const Args& a, const Row& row, int end) {
  if (!Step("the bounds of the images")) return end * a.M;
  return a.starts[SegmentOf(a.starts, a.B, row.index / a.H) + end];
}

__device__ int KeyCount(const Args&, const Row& row) {
  return row.bounds[1].value - row.bounds[0].value;
}

// Where the image's patch s starts in k and v, for this row's head.
__device__ int Position(const Args& a, const Row& row, int s) {
  const int patch = static_cast<int>(row.bounds[0].value) + s;
  return (patch * a.H + static_cast<int>(row.index) % a.H) * 72;
}

__device__ Real score(const Args& a, const Row& row, int s) {
  return s < KeyCount(a, row) ? Score(a.q + row.index * 72, a.k + Position(a, row, s), 72) : 0;
}

__device__ Real out(const Args& a, const Row& row, int d) {
  return Attend(a, row, [&](int s) { return a.v[Position(a, row, s) + d]; });
}
