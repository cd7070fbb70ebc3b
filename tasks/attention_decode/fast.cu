// Split-sequence decoding. The sequence is cut into chunks, so that even one of them fills the GPU,
// and a block serves all query heads of a group, so that k and v are read once. A second kernel
// merges the chunks' partial softmaxes.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cmath>

using bf16 = __nv_bfloat16;

constexpr int kHead = 128;
constexpr int kThreads = 128;
constexpr int kChunk = 128;                // Positions for each block.
constexpr int kLanes = kHead / 8;          // Threads that share a position, 16 bytes each.
constexpr int kTeams = kThreads / kLanes;  // Positions that a block reads side by side.
constexpr int kSteps = kChunk / kTeams;    // Positions for each team.
constexpr int kHeads = 4;                  // Query heads for each block.

struct Partial {
  float sums[kHead];
  float largest;  // In units of log 2.
  float total;
};

__device__ void Unpack(uint4 pack, float (&values)[8]) {
  const unsigned words[] = {pack.x, pack.y, pack.z, pack.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    values[2 * i] = __uint_as_float(words[i] << 16);
    values[2 * i + 1] = __uint_as_float(words[i] & 0xffff0000);
  }
}

// Sums four values over a team with five shuffles instead of sixteen: the first two rounds also
// share out the values. Lane l ends with the sum for head l / 4.
__device__ float SumForOwnHead(const float (&dots)[kHeads], int lane) {
  const bool upper = lane & 8;
  const bool odd = lane & 4;
  const float a = (upper ? dots[2] : dots[0]) + __shfl_xor_sync(~0u, upper ? dots[0] : dots[2], 8);
  const float b = (upper ? dots[3] : dots[1]) + __shfl_xor_sync(~0u, upper ? dots[1] : dots[3], 8);
  float sum = (odd ? b : a) + __shfl_xor_sync(~0u, odd ? a : b, 4);
  sum += __shfl_xor_sync(~0u, sum, 2);
  return sum + __shfl_xor_sync(~0u, sum, 1);
}

__global__ void __launch_bounds__(kThreads, 4)
    attend(const uint4* __restrict__ q, const uint4* __restrict__ k, const uint4* __restrict__ v,
           const int* __restrict__ lengths, Partial* __restrict__ partials, int S, int HQ,
           int HKV) {
  __shared__ __align__(16) float weights[kChunk][kHeads];
  __shared__ __align__(16) float team_sums[kTeams][kHeads][kHead];
  const int b = blockIdx.z;
  const int first = blockIdx.y * kChunk;
  const int count = min(kChunk, lengths[b] - first);
  if (count <= 0) return;
  const int group = HQ / HKV;
  const int kv_head = blockIdx.x % HKV;
  const int skipped = blockIdx.x / HKV * kHeads;  // Groups of more than four take two blocks.
  const int heads = min(kHeads, group - skipped);
  const int first_row = b * HQ + kv_head * group + skipped;
  const int lane = threadIdx.x % kLanes;
  const int team = threadIdx.x / kLanes;
  // Positions past the end read the last one again, and get no weight.
  const auto at = [&](int step) {
    return ((b * S + first + min(step * kTeams + team, count - 1)) * HKV + kv_head) * kLanes + lane;
  };

  uint4 packs[kSteps];
#pragma unroll
  for (int step = 0; step < kSteps; ++step) packs[step] = k[at(step)];
  float queries[kHeads][8];
#pragma unroll
  for (int h = 0; h < kHeads; ++h) {
    Unpack(q[(first_row + min(h, heads - 1)) * kLanes + lane], queries[h]);
  }
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    float key[8];
    Unpack(packs[step], key);
    packs[step] = v[at(step)];  // In flight while the scores are computed.
    float dots[kHeads] = {};
#pragma unroll
    for (int h = 0; h < kHeads; ++h) {
#pragma unroll
      for (int i = 0; i < 8; ++i) dots[h] += queries[h][i] * key[i];
    }
    const float score = SumForOwnHead(dots, lane) * static_cast<float>(M_LOG2E / (8 * M_SQRT2));
    const int position = step * kTeams + team;
    if (lane % 4 == 0) weights[position][lane / 4] = position < count ? score : -INFINITY;
  }
  __syncthreads();

  // One warp for each head turns scores into weights.
  const int head = threadIdx.x / 32;
  float largest = -INFINITY;
  for (int s = threadIdx.x % 32; s < kChunk; s += 32) largest = fmaxf(largest, weights[s][head]);
  for (int d = 16; d > 0; d /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, d));
  float total = 0;
  for (int s = threadIdx.x % 32; s < kChunk; s += 32) {
    total += weights[s][head] = exp2f(weights[s][head] - largest);
  }
  for (int d = 16; d > 0; d /= 2) total += __shfl_xor_sync(~0u, total, d);
  const auto partial = [&](int h) { return &partials[(first_row + h) * gridDim.y + blockIdx.y]; };
  if (threadIdx.x % 32 == 0 && head < heads) {
    partial(head)->largest = largest;
    partial(head)->total = total;
  }
  __syncthreads();

  float sums[kHeads][8] = {};
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    float value[8];
    Unpack(packs[step], value);
#pragma unroll
    for (int h = 0; h < kHeads; ++h) {
#pragma unroll
      for (int i = 0; i < 8; ++i) sums[h][i] += weights[step * kTeams + team][h] * value[i];
    }
  }
#pragma unroll
  for (int h = 0; h < kHeads; ++h) {
    float4* to = reinterpret_cast<float4*>(&team_sums[team][h][8 * lane]);
    to[0] = {sums[h][0], sums[h][1], sums[h][2], sums[h][3]};
    to[1] = {sums[h][4], sums[h][5], sums[h][6], sums[h][7]};
  }
  __syncthreads();
  for (int h = 0; h < heads; ++h) {
    float sum = 0;
    for (int t = 0; t < kTeams; ++t) sum += team_sums[t][h][threadIdx.x];
    partial(h)->sums[threadIdx.x] = sum;
  }
}

__global__ void merge(const Partial* __restrict__ partials, const int* __restrict__ lengths,
                      bf16* __restrict__ out, int HQ, int chunks) {
  partials += blockIdx.x * chunks;
  const int used = (lengths[blockIdx.x / HQ] + kChunk - 1) / kChunk;
  float largest = -INFINITY;
  for (int c = threadIdx.x % 32; c < used; c += 32) largest = fmaxf(largest, partials[c].largest);
  for (int d = 16; d > 0; d /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0u, largest, d));
  float sum = 0;
  float total = 0;
#pragma unroll 16
  for (int c = 0; c < used; ++c) {
    const float rescale = exp2f(partials[c].largest - largest);
    sum += rescale * partials[c].sums[threadIdx.x];
    total += rescale * partials[c].total;
  }
  out[blockIdx.x * kHead + threadIdx.x] = __float2bfloat16(sum / total);
}

extern "C" void solve(const bf16* q, const bf16* k, const bf16* v, const int* lengths, bf16* out,
                      int B, int S, int HQ, int HKV, cudaStream_t stream) {
  const int chunks = (S + kChunk - 1) / kChunk;
  Partial* partials = nullptr;
  cudaMallocAsync(&partials, sizeof(Partial) * B * HQ * chunks, stream);
  const dim3 grid(HKV * ((HQ / HKV + kHeads - 1) / kHeads), chunks, B);
  attend<<<grid, kThreads, 0, stream>>>(
      reinterpret_cast<const uint4*>(q), reinterpret_cast<const uint4*>(k),
      reinterpret_cast<const uint4*>(v), lengths, partials, S, HQ, HKV);
  merge<<<B * HQ, kHead, 0, stream>>>(partials, lengths, out, HQ, chunks);
  cudaFreeAsync(partials, stream);
}
