#include "blocks/inputs.cuh"
#include "blocks/rope.cuh"

__device__ float generate_q(const Args&, Random random, int i) {
  return Activation(random, "q", i, 128, -3, 3);
}

__device__ float generate_k(const Args&, Random random, int i) {
  return Activation(random, "k", i, 128, -3, 3);
}

__device__ float generate_v(const Args&, Random random, int i) {
  return Activation(random, "v", i, 128, -3, 3);
}

__device__ float generate_cos_sin(const Args&, Random random, int i) {
  return CosSinTable(random, i);
}

__device__ int generate_positions(const Args& a, Random random, int i) {
  return random("position", i).Below(a.P);
}

__device__ int generate_slots(const Args& a, Random random, int i) {
  if (a.distribution == Distribution::padded && random("padding", i).Chance(0.25f)) return -1;
  return Shuffled(random, "slot", i, a.pages * a.page_size);
}

__device__ float generate_k_cache(const Args&, Random random, int i) {
  return random("old k", i).Normal();
}

__device__ float generate_v_cache(const Args&, Random random, int i) {
  return random("old v", i).Normal();
}

__device__ Real Rotate(const Args& a, const bf16* head, int d, int m) {
  return RotatedByTable([=](int e) { return head[e]; }, d, a.cos_sin, a.positions[m]);
}

__device__ Real q_out(const Args& a, const Row& row, int i) {
  return Rotate(a, a.q + (row.index * a.HQ + i / 128) * 128, i % 128, row.index);
}

// The token that goes to this place of the page, or -1.
__device__ Real token(const Args& a, const Row& row, int at) {
  int found = -1;
  for (int m = threadIdx.x; m < a.M; m += blockDim.x) {
    const int slot = Step("the case of no slot") ? a.slots[m] : max(a.slots[m], 0);
    if (slot == row.index * a.page_size + at) found = m;
  }
  return AcrossTeam(found, [](int x, int y) { return max(x, y); });
}

// Where element i of a page starts its head in k and v.
__device__ int Head(const Args& a, int m, int i) {
  return (m * a.HKV + i / 128 / a.page_size) * 128;
}

__device__ Real k_cache(const Args& a, const Row& row, int i) {
  const int m = row.token[i / 128 % a.page_size].value;
  if (m < 0 || !Step("the append of k"))
    return a.k_cache[row.index * a.HKV * a.page_size * 128 + i];
  return Rotate(a, a.k + Head(a, m, i), i % 128, m);
}

__device__ Real v_cache(const Args& a, const Row& row, int i) {
  const int m = row.token[i / 128 % a.page_size].value;
  if (m < 0 || !Step("the append of v"))
    return a.v_cache[row.index * a.HKV * a.page_size * 128 + i];
  return a.v[Head(a, m, i) + i % 128];
}
