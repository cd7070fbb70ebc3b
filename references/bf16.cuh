// The storage of a bfloat16. <cuda_bf16.h> would add its compile time to every reference.

#pragma once

struct bf16 {
  bf16() = default;
  // Rounds to nearest, ties to even.
  __device__ bf16(float value) { asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value)); }
  __device__ operator float() const { return __uint_as_float(static_cast<unsigned>(bits) << 16); }

  unsigned short bits;
};
