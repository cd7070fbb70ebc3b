#include "blocks/edges.cuh"
#include "blocks/selection.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_scores(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeLogit(random, i / a.N, i % a.N, a.N, 0x1p127f);
  const Draw draw = random("score", i);
  const Draw row = RowDraw(random, "score", i / a.N);
  if (a.distribution != Distribution::clustered) {
    const unsigned past_stretch = i % a.N - random("stretch", i / a.N).Below(a.N - a.N / 32);
    return (draw.Normal() + row.Normal() + (past_stretch < a.N / 32 ? 2 : 0)) * row.Scale(-4, 4);
  }
  if (draw.Normal() > 1.5f) return -kInfinity;
  return __int_as_float(__float_as_int(copysignf(row.Scale(-4, 4), row.Normal())) >> 12 << 12 |
                        draw.Below(min(a.N, 4096)));
}

__device__ int generate_lengths(const Args& a, Random random, int i) {
  if (a.distribution == Distribution::full || AtEdges(a)) return a.N;
  return RaggedLength(random, i, a.M, a.N + 1) - 1;
}

__device__ void indices(const Args& a, const Row& row, int) {
  const float* scores = a.scores + row.index * a.N;
  const int length = Step("the lengths") ? a.lengths[row.index] : a.N;
  const int count = min(length, a.k);
  const auto score = [=](int i) { return Real(scores[i]); };
  TopK(length, count, score, Submitted(a).indices + row.index * a.k, row.indices);
  for (int j = count + threadIdx.x; j < a.k && Step("the padding"); j += blockDim.x)
    row.indices[j] = -1;
}
