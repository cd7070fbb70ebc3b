__device__ float generate_x(const Args& a, Random random, int i) {
  const Draw spread = random("spread", i / a.N);
  const Draw offset = random("offset", i / a.N);
  const bool peaked = spread.Normal() > 1;
  return random("x", i).Normal() * (peaked ? spread.Scale(3, 6) : spread.Scale(-1, 2)) +
         (offset.Chance(0.4f) ? copysignf(100, offset.Normal()) + 70 * offset.Normal() : 0);
}

__device__ Real largest(const Args& a, const Row& row, int) {
  return Max(a.N, a.x + row.index * a.N);
}

__device__ Real weight(const Args& a, const Row& row, int n) {
  return Round<bf16>(ExpOfDifference(a.x[row.index * a.N + n], row.largest[0].value));
}

// Logits take few distinct values, so the roundings of their exponentials are far from independent,
// and are not allowed in the sum.
__device__ Real total(const Args& a, const Row& row, int) {
  return SumOfPositives(a.N, [&](int n) { return row.weight[n].value; });
}

__device__ Real y(const Args&, const Row& row, int n) {
  return Round<bf16>(row.weight[n] / row.total[0]);
}
