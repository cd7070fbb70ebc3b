// Operands for tensor cores, drawn so that every rule of their arithmetic decides some results.

#ifndef KERNELGATE_TESTS_DEVICES_MATRIX_OPERANDS_H_
#define KERNELGATE_TESTS_DEVICES_MATRIX_OPERANDS_H_

#include <algorithm>
#include <cmath>
#include <random>

#include "devices/emulator/type.h"

namespace kernelgate {

class MatrixOperands {
 public:
  // All the matrices of one product have the same flavour.
  enum Flavour {
    kAlike,
    kSpread,
    kAnyFinite,
    kUnderflowing,
    kOverflowing,
    kWithSpecials,
    kSparse,
    kTies,
    kZeros,
    kAroundTheLeast,
    kFlavours
  };

  // A register's worth of elements: 32 bits, or one f64.
  uint64_t Register(emulator::Type type, Flavour flavour, bool is_accumulator) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 32; shift += type.bits) {
      const uint64_t element =
          type.is_real() ? Real(type, flavour, is_accumulator, shift != 0) : Integer(type);
      bits |= (element & emulator::LowBits(type.bits)) << shift;
    }
    return bits;
  }

  uint64_t Bits() { return random_(); }

 private:
  int Between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  bool OneIn(int count) { return random_() % count == 0; }

  static uint64_t PowerOfTwo(emulator::Type type, int exponent) {
    return emulator::FromDouble(type, std::ldexp(1, exponent));
  }

  // Half of all s32 are close enough to a limit to saturate.
  uint64_t Integer(emulator::Type type) {
    const bool near_limit = type.is_signed() && type.bits == 32 && OneIn(2);
    return near_limit ? (uint64_t{1} << 31) + Between(-60'000, 60'000) : random_();
  }

  uint64_t Real(emulator::Type type, Flavour flavour, bool is_accumulator, bool is_odd) {
    const uint64_t one = emulator::FromDouble(type, 1);
    const int width = std::countr_zero(one);  // Of the mantissa.
    const int bias = static_cast<int>(one >> width);
    const int top = 2 * bias + 1;
    const uint64_t sign = random_() % 2 << (type.bits - 1);
    uint64_t mantissa = random_() & emulator::LowBits(width);
    int field = bias + Between(-1, 1);
    switch (flavour) {
      case kSpread:
        field = bias + Between(-7, 5);
        break;
      case kAnyFinite:
        field = Between(0, top - 1);
        break;
      case kUnderflowing:
        field = is_accumulator ? Between(-2, 2) : bias / 2 + Between(-8, 0);
        break;
      case kOverflowing:
        field = is_accumulator ? top - Between(1, 3) : bias + bias / 2 + Between(-2, 1);
        break;
      case kWithSpecials:
        if (OneIn(4)) return sign;
        if (!OneIn(25)) break;
        field = top;
        mantissa = OneIn(4) ? mantissa : 0;
        break;
      case kSparse:
        if (!OneIn(4)) return sign;
        field = OneIn(2) ? 0 : Between(0, top - 1);
        break;
      case kTies:
        field = bias + Between(-6, 6);
        mantissa &= uint64_t{3} << (width - 2);
        break;
      case kZeros:
        return sign;
      case kAroundTheLeast:
        // Even terms are about the least subnormal. Odd ones are so small that the last bit that is
        // kept decides whether they tip the rounding.
        if (is_accumulator || OneIn(2)) return sign;
        if (bias > 15) {
          return sign | PowerOfTwo(type, is_odd ? Between(-80, -78) : Between(-75, -74));
        }
        return sign | PowerOfTwo(type, is_odd ? Between(-24, -22) : Between(-13, -12));
      default:
        break;
    }
    return sign | static_cast<uint64_t>(std::clamp(field, 0, top)) << width | mantissa;
  }

  std::mt19937_64 random_{1};
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_DEVICES_MATRIX_OPERANDS_H_
