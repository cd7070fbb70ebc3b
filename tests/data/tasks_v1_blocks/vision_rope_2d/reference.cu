#include "blocks/functions.cuh"
#include "blocks/inputs.cuh"
#include "blocks/rope.cuh"

__device__ float generate_q(const Args&, Random random, int i) {
  return Activation(random, "q", i, 72, -3, 3);
}

__device__ float generate_k(const Args&, Random random, int i) {
  return Activation(random, "k", i, 72, -3, 3);
}

__device__ int generate_coordinates(const Args&, Random random, int i) {
  return random("coordinate", i).Below(256);
}

__device__ float generate_frequencies(const Args&, Random random, int i) {
  return random("frequency", i).Scale(-12, 0);
}

__device__ Real Angle(const Args& a, const Row& row, int d) {
  const int axis = Step("the second axis") ? d / 18 : 0;
  return Real(a.coordinates[row.index * 2 + axis]) * a.frequencies[d % 18];
}

__device__ Real cosine(const Args& a, const Row& row, int d) { return Cos(Angle(a, row, d)); }

__device__ Real sine(const Args& a, const Row& row, int d) { return Sin(Angle(a, row, d)); }

// Element i of a patch's heads.
__device__ Real Rotate(const Row& row, const bf16* heads, int i) {
  const auto head = [=](int d) { return heads[i / 72 * 72 + d]; };
  return Rotated(head, i % 72, 36, row.cosine[i % 36], row.sine[i % 36]);
}

__device__ Real q_out(const Args& a, const Row& row, int i) {
  return Rotate(row, a.q + row.index * a.H * 72, i);
}

__device__ Real k_out(const Args& a, const Row& row, int i) {
  return Rotate(row, a.k + row.index * a.H * 72, i);
}
