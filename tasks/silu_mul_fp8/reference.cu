#include "blocks/quantize.cuh"
#include "blocks/submitted.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  const bool is_gate = i / a.I % 2 == 0;
  return is_gate ? Activation(random, "gate", i, 128, -2, 2)
                 : BlockedActivation(random, i, 128, -4, 4);
}

__device__ Real y(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * 2 * a.I;
  return Swiglu(x[i], x[a.I + i]);
}

__device__ Real scales(const Args&, const Row& row, int group) {
  return Fp8Scale(row.y + group * 128, 128);
}

__device__ Real q(const Args& a, const Row& row, int i) {
  return Fp8Code(row.y[i], Submitted(a).scales[(row.index * a.I + i) / 128]);
}
