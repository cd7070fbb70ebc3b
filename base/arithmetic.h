// Rounding of sizes.

#ifndef KERNELGATE_BASE_ARITHMETIC_H_
#define KERNELGATE_BASE_ARITHMETIC_H_

#include <cstdint>

namespace kernelgate {

constexpr uint64_t CeilDiv(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit; }
constexpr uint64_t RoundUp(uint64_t size, uint64_t unit) { return CeilDiv(size, unit) * unit; }

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_ARITHMETIC_H_
