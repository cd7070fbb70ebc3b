#include "blocks/heads.cuh"
#include "blocks/norm.cuh"

__device__ float generate_q(const Args& a, Random random, int i) {
  return NormInput(random, "q", i, a.DK);
}

__device__ float generate_k(const Args& a, Random random, int i) {
  return NormInput(random, "k", i, a.DK);
}

__device__ float generate_v(const Args& a, Random random, int i) {
  return Activation(random, "v", i, a.DV, -1, 1);
}

__device__ float generate_g(const Args&, Random random, int i) {
  return -random("g", i).Scale(-6, 2);
}

__device__ float generate_beta(const Args&, Random random, int i) {
  return random("beta", i).Scale(-3, 0);
}

__device__ float generate_state(const Args&, Random random, int i) {
  return random("state", i).Normal() / 2;
}

// Where this row's head starts in q and k.
__device__ Index Head(const Args& a, const Row& row) {
  return (static_cast<int>(row.index) / a.HV * a.HK + SharedHead(row.index, a.HV, a.HK)) * a.DK;
}

__device__ Real InverseLength(const bf16* x, int count) {
  return Rsqrt(MeanSquare(x, count) * count + (Step("eps") ? 1e-6f : 0));
}

__device__ Real q_inverse(const Args& a, const Row& row, int) {
  const Real inverse = Step("the norm of q") ? InverseLength(a.q + Head(a, row), a.DK) : 1;
  return Step("the scale of q") ? inverse * Rsqrt(a.DK) : inverse;
}

__device__ Real k_inverse(const Args& a, const Row& row, int) {
  return Step("the norm of k") ? InverseLength(a.k + Head(a, row), a.DK) : 1;
}

__device__ Real decay(const Args& a, const Row& row, int) {
  return Step("the decay") ? Exp(a.g[row.index]) : 1;
}

__device__ Real delta(const Args& a, const Row& row, int d) {
  const bf16* k = a.k + Head(a, row);
  const float* old = a.state + row.index * a.DK * a.DV + d;
  const Real sum = Sum(a.DK, [&](int i) { return Product(Real(old[i * a.DV]), k[i]); });
  const Real recalled = Step("the recall") ? sum * row.k_inverse[0] * row.decay[0] : 0;
  return (Real(a.v[row.index * a.DV + d]) - recalled) *
         (Step("beta") ? Real(a.beta[row.index]) : 1);
}

__device__ Real state(const Args& a, const Row& row, int i) {
  const Real kept = Real(a.state[row.index * a.DK * a.DV + i]) * row.decay[0];
  if (!Step("the update")) return kept;
  return kept + Real(a.k[Head(a, row) + i / a.DV]) * row.k_inverse[0] * row.delta[i % a.DV];
}

__device__ Real out(const Args& a, const Row& row, int d) {
  const bf16* q = a.q + Head(a, row);
  return Round<bf16>(Sum(a.DK, [&](int i) { return Product(row.state[i * a.DV + d], q[i]); }) *
                     row.q_inverse[0]);
}
