#include "blocks/edges.cuh"
#include "blocks/linear.cuh"
#include "blocks/norm.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "x", i, a.H);
  return NormInput(random, "x", i, a.H);
}

__device__ float generate_norm_weight(const Args& a, Random random, int i) {
  return NormWeight(random, "norm weight", i, a.H);
}

__device__ float generate_w_gate(const Args& a, Random random, int i) {
  return EvenWeight(random, "gate", i, a.H);
}

__device__ float generate_w_up(const Args& a, Random random, int i) {
  return EvenWeight(random, "up", i, a.H);
}

// Large enough that the residual does not hide the MLP.
__device__ float generate_w_down(const Args& a, Random random, int i) {
  return 4 * EvenWeight(random, "down", i, a.I);
}

__device__ Real inverse_rms(const Args& a, const Row& row, int) {
  return InverseRms(a.x + row.index * a.H, a.H, a.eps);
}

__device__ Real normalised(const Args& a, const Row& row, int h) {
  return Normalised(a.x[row.index * a.H + h], row.inverse_rms[0], a.norm_weight[h]);
}

__device__ Real hidden(const Args& a, const Row& row, int i) {
  return Swiglu(Linear(row.normalised, a.w_gate, i, a.H), Linear(row.normalised, a.w_up, i, a.H));
}

__device__ Real y(const Args& a, const Row& row, int h) {
  return WithResidual(Linear(row.hidden, a.w_down, h, a.I), a.x[row.index * a.H + h]);
}
