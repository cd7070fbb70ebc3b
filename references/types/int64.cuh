// Carries all 64 bits of an integer through a stage's values; see codes.h.

#pragma once

#include "../real.cuh"
#include "codes.h"

namespace kernelgate {

__device__ inline Real FromInt64(long x) {
  if (-abi::kLargestPlainInteger <= x && x <= abi::kLargestPlainInteger) {
    return static_cast<double>(x);
  }
  return {static_cast<double>(x & ~abi::kLowBits), (x & abi::kLowBits) * abi::kLowBitsUnit};
}

// Any variance that comes of arithmetic is ignored, so this reads a plain Real too.
__device__ inline long ToInt64(abi::Expected x) {
  const bool has_low_bits = x.variance <= abi::kLowBits * abi::kLowBitsUnit;
  return static_cast<long>(x.value) +
         (has_low_bits ? static_cast<long>(x.variance / abi::kLowBitsUnit) : 0);
}

// What the stage of an int64 output returns: an integer, or a Real that holds one.
__device__ inline Real Int64Stage(long x) { return FromInt64(x); }
__device__ inline Real Int64Stage(Real x) { return FromInt64(ToInt64(x)); }

}  // namespace kernelgate
