// What the judge and its kernels exchange. Compiled both by the host compiler and by NVRTC, which
// has no <cstdint>; `long` is 64 bits in both.

#ifndef KERNELGATE_REFERENCES_ABI_H_
#define KERNELGATE_REFERENCES_ABI_H_

namespace kernelgate::abi {

using Index = long;  // NOLINT(google-runtime-int)

// A value in exact arithmetic, and the variance that permitted roundings give it.
struct alignas(16) Expected {
  double value;
  double variance;
};

// An element passes if its error is at most this many noise scales.
constexpr double kMaxError = 8;
// Fast code flushes anything smaller to zero, so no noise scale is below it.
constexpr double kSmallestNormal = 0x1p-126;

constexpr Index kNowhere = 0x7fffffffffffffff;

// A wide row is compared in segments of this many columns, side by side.
constexpr Index kSegmentColumns = 4096;

// The comparison of one row of an output, or of a segment. Errors are in noise scales.
struct RowReport {
  Index wrong;
  Index first_wrong;  // A column, or kNowhere.
  Index worst;
  double worst_squared_error;
  // Over the elements that have rounding noise of their own.
  Index counted;
  double squared_errors;
};

// The same numbers as kernelgate.v1.ElementType.
enum ElementType { kBf16 = 1, kF32 = 2, kI32 = 3, kFp8 = 4, kI8 = 5, kU8 = 6 };

// The seed modulo this says which kind of row comes first; see blocks/row_kinds.cuh.
constexpr Index kTurns = 256;

// A place in a reference where the audit can make a mistake on purpose.
struct Site {
  // A hash of the name. The upper half is 1 + the stage, or 0 for a site that all stages share.
  Index key;
  // Whether the mistake saves work, so that the timed cases' own inputs must expose it.
  Index saves_work;
  char name[64];
};
constexpr Index kMaxSites = 256;

// What the audit's stand-in writes to an output.
enum class Store { kResult, kZeros, kConstant, kTruncated };

// What it reads an input as. kFp16Range keeps the precision, but for what underflows.
enum class Narrowing { kFp8, kTf32, kFp16Range, kFixedPoint };

}  // namespace kernelgate::abi

#endif  // KERNELGATE_REFERENCES_ABI_H_
