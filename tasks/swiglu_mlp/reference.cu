#include "blocks/edges.cuh"
#include "blocks/functions.cuh"
#include "blocks/linear.cuh"

__device__ float generate_x(const Args& a, Random random, int i) {
  if (AtEdges(a)) return WideRow(random, "x", i, a.H);
  return Activation(random, "x", i, a.H, -2, 2);
}

__device__ float generate_w_gate(const Args& a, Random random, int i) {
  return EvenWeight(random, "gate", i, a.H);
}

__device__ float generate_w_up(const Args& a, Random random, int i) {
  return EvenWeight(random, "up", i, a.H);
}

__device__ float generate_w_down(const Args& a, Random random, int i) {
  return EvenWeight(random, "down", i, a.I);
}

__device__ Real hidden(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * a.H;
  return Swiglu(Linear(x, a.w_gate, i, a.H), Linear(x, a.w_up, i, a.H));
}

__device__ Real y(const Args& a, const Row& row, int h) {
  return Linear(row.hidden, a.w_down, h, a.I);
}
