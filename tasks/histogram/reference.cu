constexpr int kMaxBins = 4096;
constexpr int kKeysPerItem = 65536;

__device__ int generate_keys(const Args& a, Random random, int i) {
  const Draw draw = random("key", i);
  if (a.distribution == Distribution::even) return draw.Below(a.bins);
  // With 4096 bins, the 16 most popular take half of the keys, and the first of them a third.
  float share = draw.Uniform();
  for (int squaring = 0; squaring < 3; ++squaring) share *= share;
  const int rank = min(static_cast<int>(share * a.bins), a.bins - 1);
  // 4099 is a prime above every count of bins, so this permutes the ranks.
  const Draw place = random("place");
  return (rank * 4099 + place.Below(a.bins)) % a.bins;
}

__device__ void counts(const Args& a, const Row& row, int item) {
  __shared__ int tally[kMaxBins];
  for (int bin = threadIdx.x; bin < a.bins; bin += blockDim.x) tally[bin] = 0;
  __syncthreads();
  const int end = min(a.n, (item + 1) * kKeysPerItem);
  for (int i = item * kKeysPerItem + threadIdx.x; i < end; i += blockDim.x) {
    atomicAdd(&tally[a.keys[i]], 1);
  }
  __syncthreads();
  for (int bin = threadIdx.x; bin < a.bins; bin += blockDim.x) {
    atomicAdd(&row.counts[bin].value, static_cast<double>(tally[bin]));
  }
}
