#include "blocks/edges.cuh"
#include "blocks/norm.cuh"

// A constant row is small, or the mean square less the squared mean could come out below -eps.
__device__ float generate_x(const Args& a, Random random, int i) {
  if (!AtEdges(a)) return OffsetNormInput(random, "x", i, a.N, i / a.N);
  const bool is_constant = RowKind(random, "x", i / a.N) == static_cast<int>(EdgeKind::kConstant);
  return EdgeRow(random, "x", i, a.N) * (is_constant ? 0x1p-12f : 1);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return NormWeight(random, "w", i, a.N);
}

__device__ float generate_bias(const Args&, Random random, int i) {
  return random("bias", i).Normal() / 4;
}

__device__ Real mean(const Args& a, const Row& row, int) {
  return Mean(a.x + row.index * a.N, a.N);
}

__device__ Real inverse_deviation(const Args& a, const Row& row, int) {
  return InverseDeviation(a.x + row.index * a.N, a.N, row.mean[0], a.eps);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  return LayerNormalised(a.x[row.index * a.N + n], row.mean[0], row.inverse_deviation[0], a.w[n],
                         a.bias[n]);
}
