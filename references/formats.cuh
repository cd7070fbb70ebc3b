// Narrow floating-point formats, in plain arithmetic that is the same on every device.

#pragma once

namespace kernelgate {

// Rounds to `bits` bits after the point, to nearest with ties to even. The range stays that of
// fp32.
__device__ inline float KeepBits(float value, int bits) {
  if (!isfinite(value)) return value;
  const unsigned word = __float_as_uint(value);
  const int dropped = 23 - bits;
  const unsigned half = (1u << (dropped - 1)) - 1 + (word >> dropped & 1);
  return __uint_as_float((word + half) >> dropped << dropped);
}

// A format without infinities. A code here is without its sign bit.
template <int kBits, int kBias, int kLargestCode>
struct Minifloat {
  __device__ static float Decode(int code) {
    if (code < 1 << kBits) return code * SmallestStep();
    return __int_as_float((code + ((127 - kBias) << kBits)) << (23 - kBits));
  }

  // Rounds to nearest with ties to even, and saturates.
  __device__ static int Encode(float size) {
    if (size < Decode(1 << kBits)) return __float2int_rn(size * (1 / SmallestStep()));
    const int code = (__float_as_int(KeepBits(size, kBits)) >> (23 - kBits));
    return min(code - ((127 - kBias) << kBits), kLargestCode);
  }

  __device__ static constexpr float SmallestStep() { return 1.0f / (1 << (kBias + kBits - 1)); }
};

constexpr Minifloat<3, 7, 0x7e> kE4m3;
constexpr Minifloat<1, 1, 7> kE2m1;

// The storage of an FP8 element.
struct e4m3 {
  e4m3() = default;
  __device__ e4m3(float value)
      : bits(isnan(value) ? 0x7f : signbit(value) << 7 | kE4m3.Encode(fabsf(value))) {}
  __device__ operator float() const {
    const float size = (bits & 0x7f) == 0x7f ? nanf("") : kE4m3.Decode(bits & 0x7f);
    return bits >> 7 ? -size : size;
  }

  unsigned char bits;
};

}  // namespace kernelgate
