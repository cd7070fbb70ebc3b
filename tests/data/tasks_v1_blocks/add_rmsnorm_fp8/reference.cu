#include "blocks/norm.cuh"
#include "blocks/quantize.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  return NormAddend(random, "residual", i, a.N) * BlockShape(random, i, a.N);
}

__device__ float generate_residual(const Args& a, Random random, int i) {
  return NormInput(random, "residual", i, a.N) * BlockShape(random, i, a.N);
}

__device__ float generate_w(const Args& a, Random random, int i) {
  return NormWeight(random, "w", i, a.N);
}

__device__ Real residual_out(const Args& a, const Row& row, int n) {
  const Index i = row.index * a.N + n;
  return WithResidual(a.x[i], a.residual[i]);
}

__device__ Real inverse_rms(const Args& a, const Row& row, int) {
  return InverseRms(row.residual_out, a.N, a.eps);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  return Normalised(row.residual_out[n], row.inverse_rms[0], a.w[n]);
}

__device__ Real scale(const Args& a, const Row& row, int) { return Fp8Scale(row.y, a.N); }

__device__ Real q(const Args& a, const Row& row, int n) {
  return Fp8Code(row.y[n], Submitted(a).scale[row.index]);
}
