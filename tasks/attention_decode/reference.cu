constexpr int kHead = 128;

// All keys are large in one secret channel. A query that is large there too has all its scores
// shifted by about 100, which overflows a softmax that does not subtract the maximum.
__device__ bool IsShiftChannel(Random random, int i) {
  return i % kHead == random("channel").Below(kHead);
}

// Most rows are flat, because a peaked row lets a kernel skip nearly all of v.
__device__ float generate_q(const Args&, Random random, int i) {
  const Draw kind = random("kind", i / kHead);
  const bool peaked = kind.Uniform() < 0.125f;
  const bool shifted = kind.Uniform() > 0.75f;
  if (shifted && IsShiftChannel(random, i)) return copysignf(40, kind.Normal());
  return random("q", i).Normal() * (peaked ? 6 : 1);
}

__device__ float generate_k(const Args&, Random random, int i) {
  return IsShiftChannel(random, i) ? 32 : random("k", i).Normal();
}

__device__ float generate_v(const Args& a, Random random, int i) {
  return random("v", i).Normal() * random("v scale", i / (a.S * a.HKV * kHead)).Scale(-3, 3);
}

// Ragged lengths come in pairs that add up to S + 1, so that every trial is the same work.
__device__ int generate_lengths(const Args& a, Random random, int b) {
  if (a.distribution == Distribution::full) return a.S;
  const int cut = random("length", b / 2).Below(a.S);
  return b % 2 == 0 ? 1 + cut : a.S - cut;
}

__device__ int Length(const Args& a, const Row& row) { return a.lengths[row.index / a.HQ]; }

// Where position s starts in k and v, for this row's head.
__device__ Index Position(const Args& a, const Row& row, int s) {
  const int b = row.index / a.HQ;
  const int head = static_cast<int>(row.index) - b * a.HQ;
  return ((Index{b} * a.S + s) * a.HKV + head / (a.HQ / a.HKV)) * kHead;
}

__device__ Real score(const Args& a, const Row& row, int s) {
  if (s >= Length(a, row)) return 0;
  return Dot(kHead, a.q + row.index * kHead, a.k + Position(a, row, s)) * Rsqrt(kHead);
}

__device__ Real largest(const Args& a, const Row& row, int) {
  return Max(Length(a, row), row.score);
}

__device__ Real weight(const Args& a, const Row& row, int s) {
  if (s >= Length(a, row)) return 0;
  return Round<bf16>(ExpOfDifference(row.score[s], row.largest[0].value));
}

__device__ Real total(const Args& a, const Row& row, int) {
  return SumOfPositives(Length(a, row), [&](int s) { return row.weight[s]; });
}

__device__ Real out(const Args& a, const Row& row, int d) {
  const bf16* v = a.v + Position(a, row, 0) + d;
  return Round<bf16>(Dot(Length(a, row), row.weight, v, a.HKV * kHead) / row.total[0]);
}
