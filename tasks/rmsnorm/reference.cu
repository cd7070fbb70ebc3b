// The smallest rows have a mean square below eps, so leaving eps out shows.
__device__ float generate_x(const Args& a, Random random, int i) {
  return WithOutliers(random("x", i)) * random("row scale", i / a.N).Scale(-11, 6);
}

__device__ float generate_w(const Args&, Random random, int i) { return random("w", i).Normal(); }

__device__ Real inverse_rms(const Args& a, const Row& row, int) {
  const bf16* x = a.x + row.index * a.N;
  return Rsqrt(SumOfPositives(a.N, [=](int n) { return Product(x[n], x[n]); }) / a.N + a.eps);
}

__device__ Real y(const Args& a, const Row& row, int n) {
  const Real normalised = Round<bf16>(Real(a.x[row.index * a.N + n]) * row.inverse_rms[0]);
  return Round<bf16>(normalised * Real(a.w[n]));
}
