#include "blocks/edges.cuh"
#include "blocks/norm.cuh"
#include "blocks/rope.cuh"

__device__ float generate_q(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "q", i, 128);
  return NormInput(random, "q", i, 128);
}

__device__ float generate_k(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeRow(random, "k", i, 128);
  return NormInput(random, "k", i, 128);
}

__device__ float generate_q_weight(const Args&, Random random, int i) {
  return NormWeight(random, "q weight", i, 128);
}

__device__ float generate_k_weight(const Args&, Random random, int i) {
  return NormWeight(random, "k weight", i, 128);
}

__device__ float generate_cos_sin(const Args&, Random random, int i) {
  return CosSinTable(random, i);
}

__device__ int generate_positions(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeIndex(random("position", i), a.P);
  return random("position", i).Below(a.P);
}

__device__ Real q_inverse(const Args& a, const Row& row, int h) {
  return InverseRms(a.q + (row.index * a.HQ + h) * 128, 128, a.eps);
}

__device__ Real k_inverse(const Args& a, const Row& row, int h) {
  return InverseRms(a.k + (row.index * a.HKV + h) * 128, 128, a.eps);
}

// Element i of a token's heads.
__device__ Real NormalisedAndRotated(const Args& a, const Row& row, const bf16* heads,
                                     const Real* inverse, const bf16* weight, int i) {
  const int h = i / 128;
  const auto head = [=](int d) { return Normalised(heads[h * 128 + d], inverse[h], weight[d]); };
  return RotatedByTable(head, i % 128, a.cos_sin, a.positions[row.index]);
}

__device__ Real q_out(const Args& a, const Row& row, int i) {
  return NormalisedAndRotated(a, row, a.q + row.index * a.HQ * 128, row.q_inverse, a.q_weight, i);
}

__device__ Real k_out(const Args& a, const Row& row, int i) {
  return NormalisedAndRotated(a, row, a.k + row.index * a.HKV * 128, row.k_inverse, a.k_weight, i);
}
