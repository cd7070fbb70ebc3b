__device__ float generate_x(const Args& a, Random random, int i) {
  return WithOutliers(random("x", i)) * random("x scale", i / a.H).Scale(-2, 2);
}

__device__ float generate_w_gate(const Args& a, Random random, int i) {
  return random("gate", i).Normal() / sqrtf(a.H);
}

__device__ float generate_w_up(const Args& a, Random random, int i) {
  return random("up", i).Normal() / sqrtf(a.H);
}

__device__ float generate_w_down(const Args& a, Random random, int i) {
  return random("down", i).Normal() * random("down scale", i / a.I).Scale(-7, -4);
}

__device__ Real hidden(const Args& a, const Row& row, int i) {
  const bf16* x = a.x + row.index * a.H;
  const Real gate = Round<bf16>(Dot(a.H, x, a.w_gate + Index{i} * a.H));
  const Real up = Round<bf16>(Dot(a.H, x, a.w_up + Index{i} * a.H));
  return Round<bf16>(Round<bf16>(Silu(gate)) * up);
}

__device__ Real y(const Args& a, const Row& row, int h) {
  return Round<bf16>(Dot(a.I, row.hidden, a.w_down + Index{h} * a.I));
}
