#include "blocks/head_edges.cuh"
#include "blocks/softmax.cuh"

__device__ float generate_q(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeQuery(random, i, 128);
  return Query(random, i, 128);
}

__device__ float generate_k(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeKey(random, i, 128);
  return Key(random, i, 128);
}

__device__ float generate_v(const Args& a, Random random, int i) {
  if (AtEdges(a)) return EdgeValue(random, i);
  return Value(random, i, i / 128 % a.HKV);
}

__device__ int Last(const Args& a, const Row& row) {
  return a.S - a.M + static_cast<int>(row.index) / a.HQ;
}

__device__ int KeyCount(const Args& a, const Row& row) { return min(Last(a, row) + 1, a.W); }

// Where the window's key s starts in k and v, for this row's head.
__device__ int Position(const Args& a, const Row& row, int s) {
  const int first = Step("the sliding of the window") ? Last(a, row) + 1 - KeyCount(a, row) : 0;
  return ((first + s) * a.HKV + SharedHead(row.index, a.HQ, a.HKV)) * 128;
}

// The cap keeps the exponential in range, so no maximum need be subtracted.
__device__ Real weight(const Args& a, const Row& row, int s) {
  if (s >= KeyCount(a, row)) return 0;
  const Real raw = Score(a.q + row.index * 128, a.k + Position(a, row, s), 128);
  return Round<bf16>(Exp(Step("the soft cap") ? Tanh(raw / a.cap) * a.cap : raw));
}

__device__ Real total(const Args& a, const Row& row, int) {
  return Total(KeyCount(a, row), row.weight);
}

__device__ Real out(const Args& a, const Row& row, int d) {
  const Real sum = Sum(KeyCount(a, row),
                       [&](int s) { return Product(row.weight[s], a.v[Position(a, row, s) + d]); });
  return Round<bf16>(Share(sum, row.total[0]));
}
