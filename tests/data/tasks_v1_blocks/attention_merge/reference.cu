#include "blocks/inputs.cuh"
#include "blocks/softmax.cuh"

__device__ float generate_part_out(const Args&, Random random, int i) {
  return Activation(random, "out", i, 128, -1, 1);
}

__device__ float generate_part_lse(const Args& a, Random random, int i) {
  const Draw head = random("head", i % (a.M * a.H));
  const Draw part = random("part", i);
  if (a.distribution == Distribution::sparse && (part.Chance(0.33f) || head.Chance(0.125f)))
    return -kInfinity;
  return 1.5f * part.Normal() + head.Normal() * (head.Uniform() > 0.75f ? 100 : 4);
}

__device__ Index Part(const Args& a, const Row& row, int p) {
  return Index{p} * a.M * a.H + row.index;
}

__device__ Real largest(const Args& a, const Row& row, int) {
  return Shift(a.P, [&](int p) { return a.part_lse[Part(a, row, p)]; });
}

__device__ Real weight(const Args& a, const Row& row, int p) {
  return Exponential(a.part_lse[Part(a, row, p)], row.largest[0]);
}

__device__ Real total(const Args& a, const Row& row, int) { return Total(a.P, row.weight); }

__device__ Real out(const Args& a, const Row& row, int d) {
  const Real sum = Sum(
      a.P, [&](int p) { return Product(row.weight[p], a.part_out[Part(a, row, p) * 128 + d]); });
  return Round<bf16>(Share(sum, row.total[0]));
}

__device__ Real lse(const Args&, const Row& row, int) {
  return LogSumExp(row.largest[0], row.total[0]);
}
