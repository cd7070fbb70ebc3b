#include "blocks/edges.cuh"
#include "blocks/functions.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (!AtEdges(a)) return Activation(random, "x", i, a.I, -2, 2);
  const int j = i / (2 * a.I) * a.I + i % a.I;
  return i / a.I % 2 == 0 ? WideRow(random, "gate", j, a.I) : EdgeRow(random, "up", j, a.I);
}

__device__ Real y(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * 2 * a.I;
  return Swiglu(x[i], x[a.I + i]);
}
