#include "blocks/edges.cuh"
#include "blocks/norm.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "x", i, 128);
  return NormInput(random, "x", i, 128);
}

__device__ float generate_z(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "z", i, 128);
  return Activation(random, "z", i, 128, -2, 2);
}

__device__ float generate_w(const Args&, Random random, int i) {
  return NormWeight(random, "w", i, 128);
}

__device__ Real inverse_rms(const Args& a, const Row& row, int) {
  return InverseRms(a.x + row.index * 128, 128, a.eps);
}

__device__ Real y(const Args& a, const Row& row, int d) {
  const Index i = row.index * 128 + d;
  return Swiglu(a.z[i], Normalised(a.x[i], row.inverse_rms[0], a.w[d]));
}
