// Follows hipRTC's built-in header, in all code for AMD GPUs.

#pragma once

// That header has its own versions of these, which clash with the C++ library's or work only on the
// device. compiler/frontends/hip/options.cc renames them while it is read.
#undef std
#undef int64_t
#undef uint64_t
#undef dim3
#undef hip_bfloat16

struct dim3 {
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  // From threadIdx and the like.
  template <typename T, typename = decltype(T::z)>
  __device__ dim3(const T& other) : x(other.x), y(other.y), z(other.z) {}

  unsigned x, y, z;
};

namespace __kg {

// A wavefront has 64 lanes. A mask of 32 bits is CUDA's, and means the caller's half of it.
template <typename Mask>
constexpr int kLanes = sizeof(Mask) == 8 ? 64 : 32;

template <typename T, typename Shuffle>
__device__ T ShuffleWords(T value, Shuffle shuffle) {
  int words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof value);
  for (int& word : words) word = shuffle(word);
  __builtin_memcpy(&value, words, sizeof value);
  return value;
}

}  // namespace __kg

#define KG_SYNC_SHUFFLE(name)                                                            \
  template <typename Mask, typename T>                                                   \
  __device__ T name##_sync(Mask, T value, int lane, int width = __kg::kLanes<Mask>) {    \
    return __kg::ShuffleWords(value, [=](int word) { return name(word, lane, width); }); \
  }
KG_SYNC_SHUFFLE(__shfl)
KG_SYNC_SHUFFLE(__shfl_up)
KG_SYNC_SHUFFLE(__shfl_down)
KG_SYNC_SHUFFLE(__shfl_xor)
#undef KG_SYNC_SHUFFLE

template <typename Mask>
__device__ auto __ballot_sync(Mask mask, int predicate) {
  const unsigned long long all = __ballot(predicate);
  if constexpr (sizeof(Mask) == 8) {
    return all & mask;
  } else {
    return static_cast<unsigned>(all >> (__lane_id() & 32)) & mask;
  }
}

template <typename Mask>
__device__ int __any_sync(Mask mask, int predicate) {
  return __ballot_sync(mask, predicate) != 0;
}

template <typename Mask>
__device__ int __all_sync(Mask mask, int predicate) {
  return __ballot_sync(mask, !predicate) == 0;
}

// Lanes run in step, so only the order of memory accesses is left to keep.
template <typename Mask = unsigned>
__device__ void __syncwarp(Mask = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

namespace __kg {

// To nearest, with ties to even. Every NaN becomes the one that NVIDIA's conversion gives.
constexpr unsigned short RoundToBf16(float value) {
  const unsigned word = __builtin_bit_cast(unsigned, value);
  return value != value ? 0x7fff : (word + 0x7fff + (word >> 16 & 1)) >> 16;
}

}  // namespace __kg
