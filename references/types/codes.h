// Further values of the enums in abi.h, for fp16, int64 and bool.
//
// abi.h and harness.cu are part of every task's version. This folder is part of it only for a task
// that uses these types, so a type can be added without starting every leaderboard anew.

#ifndef KERNELGATE_REFERENCES_TYPES_CODES_H_
#define KERNELGATE_REFERENCES_TYPES_CODES_H_

#include "../abi.h"

namespace kernelgate::abi {

// The same numbers as kernelgate.v1.ElementType.
constexpr Index kF16 = 7;
constexpr Index kI64 = 8;
constexpr Index kBool = 9;

constexpr Narrowing kNarrowToBf16 = static_cast<Narrowing>(4);
constexpr Narrowing kNarrowToInt32 = static_cast<Narrowing>(5);

// An Expected holds an int64 exactly. Up to kLargestPlainInteger in size it is the value. A larger
// one has kLowBits cleared there, and those bits times kLowBitsUnit as its variance, which is far
// too small to count as noise.
constexpr Index kLargestPlainInteger = Index{1} << 53;
constexpr Index kLowBits = 0x7ff;
constexpr double kLowBitsUnit = 0x1p-900;

}  // namespace kernelgate::abi

#endif  // KERNELGATE_REFERENCES_TYPES_CODES_H_
