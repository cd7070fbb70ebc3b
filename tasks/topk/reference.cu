#include "blocks/inputs.cuh"
#include "blocks/selection.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_scores(const Args& a, Random random, int i) {
  const Draw draw = random("score", i);
  if (a.distribution != Distribution::clustered) return draw.Normal();
  if (draw.Normal() > 1.5f) return -kInfinity;
  const Draw row = RowDraw(random, "score", i / a.N);
  return __int_as_float(__float_as_int(copysignf(row.Scale(-4, 4), row.Normal())) >> 12 << 12 |
                        draw.Below(min(a.N, 4096)));
}

__device__ int generate_lengths(const Args& a, Random random, int i) {
  return a.distribution == Distribution::full ? a.N : RaggedLength(random, i, a.N + 1) - 1;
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
