#include "blocks/functions.cuh"
#include "blocks/inputs.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  return Activation(random, "x", i, a.I, -2, 2);
}

__device__ Real y(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * 2 * a.I;
  return Swiglu(x[i], x[a.I + i]);
}
