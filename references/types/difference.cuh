// Lets the harness compare outputs of fp16, int64 and bool, which it cannot read itself.

#pragma once

#include "../team.cuh"
#include "codes.h"
#include "fp16.cuh"
#include "int64.cuh"

namespace kernelgate {

// A NaN or an infinity that does not match gives a NaN or an infinity, which can only fail.
__device__ inline double Fp16Difference(double wanted, double actual, bool exact) {
  if (actual == wanted || (isnan(actual) && isnan(wanted))) return 0;
  if (exact || !isinf(actual) || !isfinite(wanted)) return wanted - actual;
  // An infinity stands for all that rounds to it.
  return fmax(fp16::kOverflow - (actual > 0 ? wanted : -wanted), 0.0);
}

// Replaces each expected value of the `count` rows that `rows` lists with how far the output is
// from it. Comparing these with zeros then judges the output. Every parameter is eight bytes.
extern "C" __global__ void kg_difference(abi::Expected* expected, const void* output, Index type,
                                         Index exact, Index width, const int* rows, Index count) {
  ForEachItem(count * width, [&](Index item) {
    const Index slot = item / width;
    const Index i = (rows[slot] - slot) * width + item;
    abi::Expected& wanted = expected[item];
    if (type == abi::kF16) {
      const float actual = static_cast<float>(static_cast<const fp16*>(output)[i]);
      wanted.value = Fp16Difference(wanted.value, actual, exact != 0);
      return;
    }
    const bool equal = type == abi::kI64
                           ? static_cast<const long*>(output)[i] == ToInt64(wanted)
                           : static_cast<const unsigned char*>(output)[i] == (wanted.value != 0);
    wanted = {equal ? 0.0 : 1.0, 0};
  });
}

}  // namespace kernelgate
