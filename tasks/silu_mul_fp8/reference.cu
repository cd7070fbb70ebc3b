#include "blocks/edges.cuh"
#include "blocks/quantize.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  const bool is_gate = i / a.I % 2 == 0;
  const int j = i / (2 * a.I) * a.I + i % a.I;
  if (AtEdges(a)) return is_gate ? WideRow(random, "gate", j, 128) : EdgeRow(random, "up", j, 128);
  return is_gate ? Activation(random, "gate", i, 128, -2, 2)
                 : BlockedActivation(random, i, 128, -4, 4);
}

__device__ Real y(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * 2 * a.I;
  return Swiglu(x[i], x[a.I + i]);
}

__device__ Real scales(const Args& a, const Row& row, int group) {
  return Fp8Scale(row.y + group * 128, 128, Submitted(a).scales[row.index * (a.I / 128) + group]);
}

__device__ Real q(const Args& a, const Row& row, int i) {
  return Fp8Code(row.y[i], Submitted(a).scales[(row.index * a.I + i) / 128]);
}
