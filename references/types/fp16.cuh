// The storage of an fp16 element, in plain arithmetic that is the same on every device.

#pragma once

#include "../formats.cuh"
#include "../real.cuh"

namespace kernelgate {

struct fp16 {
  static constexpr int kInfinityCode = 0x7c00;
  // Anything of this size or more rounds to an infinity.
  static constexpr double kOverflow = 65520;
  using Format = Minifloat<10, 15, kInfinityCode>;

  fp16() = default;
  // Rounds to nearest, ties to even.
  __device__ fp16(float value)
      : bits(isnan(value) ? 0x7fff
                          : (__float_as_uint(value) >> 31) << 15 | Format::Encode(fabsf(value))) {}

  // Were both conversions implicit, Real(x) would be ambiguous.
  __device__ explicit operator float() const {
    const int code = bits & 0x7fff;
    const float size =
        code < kInfinityCode ? Format::Decode(code) : __int_as_float(0x7f800000 | code << 13);
    return bits >> 15 ? -size : size;
  }
  __device__ operator Real() const { return Real(static_cast<double>(operator float())); }

  unsigned short bits;
};

}  // namespace kernelgate
