#include "blocks/edges.cuh"
#include "blocks/softmax.cuh"

// What all of a token's logits are moved by, at the edges.
constexpr float kFarLogit = 512;

// A channel that is steady for certain.
__device__ int Anchor(const Args& a, Random random) { return random("anchor").Below(a.H); }

// These channels are near 1 for every token, so a weight there moves a logit by a known amount.
__device__ bool IsSteady(const Args& a, Random random, int channel) {
  return channel == Anchor(a, random) || random("steady", channel).Chance(0.25f);
}

// About six single weights, so that only a kernel that reads every weight finds them. Often one
// more is in the last row, where a sum is most often cut short.
__device__ bool IsNeedle(const Args& a, Random random, Draw draw, int i) {
  if (i == (a.V - 1) * a.H + Anchor(a, random)) return draw.Chance(0.5f);
  return draw.Below(a.V * a.H) < min(24, a.V / 8) && IsSteady(a, random, i % a.H);
}

// At the edges, channel 0 moves all logits, 1 is huge in the hidden values, and 2 in the weights.
__device__ int Role(const Args& a, Random random, int i) {
  return (i % a.H + random("roles").Below(a.H)) % a.H;
}

__device__ float EdgeHidden(const Args& a, Random random, Purpose purpose, int i) {
  const int kind = RowKind(random, purpose, i / a.H);
  const int role = Role(a, random, i);
  if (role == 0) return kind < 2 ? (2 * kind - 1) * kFarLogit * a.temperature : 0;
  const float value = kind == 2 ? 0 : 2 * UnitValue(random(purpose, i));
  return value * (role == 1 ? 0x1p19f : role == 2 ? 0x1p-19f : kind == 3 ? 64 : 1);
}

__device__ float Hidden(const Args& a, Random random, Purpose purpose, int i) {
  if (AtEdges(a)) return EdgeHidden(a, random, purpose, i);
  if (IsSteady(a, random, i % a.H)) return 0.875f + random(purpose, i).Uniform() / 4;
  return Activation(random, purpose, i, a.H, -1, 1) *
         (random("peaked", i / a.H).Chance(0.25f) ? 32 : 1);
}

__device__ float HeadWeight(const Args& a, Random random, Purpose purpose, int i) {
  const Draw draw = random(purpose, i);
  if (const int role = Role(a, random, i); AtEdges(a) && role < 3) {
    return role == 0 ? 1 : 2 * UnitValue(draw) * (role == 1 ? 0x1p-19f : 0x1p19f);
  }
  if (!AtEdges(a) && IsNeedle(a, random, draw, i)) {
    return (0.69f * (32 - __clz(a.V)) - 2 + draw.Normal() / 2) * a.temperature;
  }
  return Weight(random, purpose, i, a.H);
}

__device__ float generate_student(const Args& a, Random random, int i) {
  return Hidden(a, random, "student", i);
}

__device__ float generate_teacher(const Args& a, Random random, int i) {
  return Hidden(a, random, "teacher", i);
}

__device__ float generate_w_student(const Args& a, Random random, int i) {
  return HeadWeight(a, random, "w student", i);
}

__device__ float generate_w_teacher(const Args& a, Random random, int i) {
  return HeadWeight(a, random, "w teacher", i);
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
  const Real shift = Shift(
      count, [=](int v) { return logits[v]; }, -kFarLogit);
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
