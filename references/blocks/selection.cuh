// Choosing the largest of many values.

#pragma once

#include "steps.cuh"

// An unsigned number in the order of the floats, in which the two zeros are equal.
__device__ inline unsigned Rank(float x) {
  const unsigned bits = __float_as_uint(x == 0 ? 0 : x);
  return bits >> 31 ? ~bits : bits | 1u << 31;
}

// The first index of the largest rank(i). For a stage of the TEAM form.
template <typename Ranks>
__device__ int FirstLargest(int count, Ranks rank) {
  const unsigned flip = Step("taking the first of a tie") ? ~0u : 0;
  unsigned long best = 0;
  count = Terms(count);
#pragma unroll 4
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    best = max(best, static_cast<unsigned long>(rank(i)) << 32 | (i ^ flip));
  }
  return AcrossTeam(best, [](unsigned long a, unsigned long b) { return max(a, b); }) ^ flip;
}

constexpr int kMaxCandidates = 131072;

namespace kernelgate {

// One right answer, for the stand-in: the k-th largest rank is found a bit at a time.
template <typename Score>
__device__ void ChooseTopK(int count, int k, Score score, Real* chosen) {
  __shared__ int tally;
  count = Terms(count);
  unsigned cut = 0;
  for (unsigned bit = 1u << 31; bit != 0; bit >>= 1) {
    if (threadIdx.x == 0) tally = 0;
    __syncthreads();
    int own = 0;
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      own += Rank(score(i).value) >= (cut | bit);
    }
    atomicAdd(&tally, own);
    __syncthreads();
    if (tally >= k) cut |= bit;
    __syncthreads();
  }
  if (threadIdx.x == 0) tally = 0;
  for (int tied = 0; tied < 2; ++tied) {
    __syncthreads();
    for (int i = count - 1 - threadIdx.x; i >= 0; i -= blockDim.x) {
      const unsigned rank = Rank(score(i).value);
      if (tied ? rank != cut : rank <= cut) continue;
      const int place = atomicAdd(&tally, 1);
      if (place < k) chosen[place] = i;
    }
  }
}

// Distinct indices are the top k if none of them is beaten by the best one left over. Each that is
// beaten, repeated or out of range is expected to be that one instead.
template <typename Score>
__device__ void CheckTopK(int count, int k, Score score, const int* submitted, Real* expected) {
  __shared__ unsigned once[kMaxCandidates / 32];
  __shared__ unsigned twice[kMaxCandidates / 32];
  __shared__ unsigned long long best_left;
  const auto has = [](const unsigned* set, int i) { return set[i / 32] >> i % 32 & 1; };
  for (int word = threadIdx.x; word * 32 < count; word += blockDim.x) once[word] = twice[word] = 0;
  if (threadIdx.x == 0) best_left = 0;
  __syncthreads();
  for (int j = threadIdx.x; j < k; j += blockDim.x) {
    const int i = submitted[j];
    if (i < 0 || i >= count) continue;
    const unsigned bit = 1u << i % 32;
    atomicOr(&twice[i / 32], atomicOr(&once[i / 32], bit) & bit);
  }
  __syncthreads();
  unsigned long long own = 0;
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    if (!has(once, i)) own = max(own, (0ull + Rank(score(i).value)) << 32 | i);
  }
  atomicMax(&best_left, own);
  __syncthreads();
  const int spare = static_cast<unsigned>(best_left);
  for (int j = threadIdx.x; j < k; j += blockDim.x) {
    const int i = submitted[j];
    bool valid = i >= 0 && i < count && !has(twice, i);
    if (valid && best_left != 0) {
      const double noise = sqrt(score(i).variance + score(spare).variance);
      valid = score(i).value + abi::kMaxError * noise >= score(spare).value;
    }
    expected[j] = valid ? i : spare;
  }
}

}  // namespace kernelgate

// Sets k <= count indices of the largest score(i). Any order passes, and so does any choice among
// scores that are equal within their noise. For a stage of the SCATTER form with one item.
template <typename Score>
__device__ void TopK(int count, int k, Score score, const int* submitted, Real* indices) {
  if constexpr (kernelgate::kIsStandIn) {
    kernelgate::ChooseTopK(count, k, score, indices);
  } else {
    kernelgate::CheckTopK(count, k, score, submitted, indices);
  }
}
