#include "blocks/attention.cuh"

constexpr int kPage = 16;

__device__ float generate_q(const Args&, Random random, int i) { return Query(random, i, 128); }

__device__ float generate_k_cache(const Args&, Random random, int i) { return Key(random, i, 128); }

__device__ float generate_v_cache(const Args& a, Random random, int i) {
  return Value(random, i, i / (kPage * 128) % a.HKV);
}

__device__ int generate_lengths(const Args& a, Random random, int i) {
  const int most = kPage * a.T;
  return a.distribution == Distribution::full ? most : RaggedLength(random, i, most);
}

__device__ int generate_block_table(const Args& a, Random random, int i) {
  if (i % a.T * kPage >= generate_lengths(a, random, i / a.T)) return -1;
  return Shuffled(random, "page", i, a.B * a.T);
}

__device__ int KeyCount(const Args& a, const Row& row) {
  const int length = a.lengths[static_cast<int>(row.index) / a.HQ];
  return Step("the mask of the last page") ? length : (length + kPage - 1) / kPage * kPage;
}

// Where position s starts in the caches, for this row's head.
__device__ int Position(const Args& a, const Row& row, int s) {
  const int entry = static_cast<int>(row.index) / a.HQ * a.T + s / kPage;
  const int page = Step("the block table") ? a.block_table[entry] : entry;
  return ((page * a.HKV + SharedHead(row.index, a.HQ, a.HKV)) * kPage + s % kPage) * 128;
}

__device__ Real score(const Args& a, const Row& row, int s) {
  if (s >= KeyCount(a, row)) return 0;
  return Score(a.q + row.index * 128, a.k_cache + Position(a, row, s), 128);
}

__device__ Real out(const Args& a, const Row& row, int d) {
  return Attend(a, row, [&](int s) { return a.v_cache[Position(a, row, s) + d]; });
}
