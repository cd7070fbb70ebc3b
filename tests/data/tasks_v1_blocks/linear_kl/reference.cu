#include "blocks/inputs.cuh"
#include "blocks/softmax.cuh"

__device__ float Hidden(Random random, Purpose purpose, int i, int width) {
  return Activation(random, purpose, i, width, -1, 1) *
         (random("peaked", i / width).Chance(0.25f) ? 32 : 1);
}

__device__ float generate_student(const Args& a, Random random, int i) {
  return Hidden(random, "student", i, a.H);
}

__device__ float generate_teacher(const Args& a, Random random, int i) {
  return Hidden(random, "teacher", i, a.H);
}

__device__ float generate_w_student(const Args& a, Random random, int i) {
  return Weight(random, "w student", i, a.H);
}

__device__ float generate_w_teacher(const Args& a, Random random, int i) {
  return Weight(random, "w teacher", i, a.H);
}

__device__ Real Head(const Args& a, const Row& row, const bf16* x, const bf16* w, int v) {
  const Real sum = Dot(a.H, x + row.index * a.H, w + Index{v} * a.H);
  const Real logit = Step("the logits' full precision") ? sum : bf16(sum.value);
  return Step("the temperature") ? logit / a.temperature : logit;
}

__device__ Real t(const Args& a, const Row& row, int v) {
  return Head(a, row, a.teacher, a.w_teacher, v);
}

__device__ Real s(const Args& a, const Row& row, int v) {
  return Head(a, row, a.student, a.w_student, v);
}

__device__ Real Normaliser(const Real* logits, int count) {
  const Real shift = Shift(count, [=](int v) { return logits[v]; });
  return LogSumExp(shift,
                   SumOfPositives(count, [=](int v) { return Exponential(logits[v], shift); }));
}

__device__ Real t_lse(const Args& a, const Row& row, int) { return Normaliser(row.t, a.V); }

__device__ Real s_lse(const Args& a, const Row& row, int) { return Normaliser(row.s, a.V); }

// All terms share the normalisers' errors, which are therefore added after the sum.
__device__ Real kl(const Args& a, const Row& row, int) {
  const Real t_lse = row.t_lse[0];
  const Real s_lse = row.s_lse[0];
  const Real sum = Sum(a.V, [&](int v) {
    return Exponential(row.t[v], t_lse) * ((row.t[v] - t_lse.value) - (row.s[v] - s_lse.value));
  });
  return WithError(sum, sqrt(t_lse.variance) * (1 + sum.value) + sqrt(s_lse.variance));
}
