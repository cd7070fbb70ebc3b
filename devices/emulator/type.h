// PTX's data types.

#ifndef KERNELGATE_DEVICES_EMULATOR_TYPE_H_
#define KERNELGATE_DEVICES_EMULATOR_TYPE_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

namespace kernelgate::emulator {

constexpr uint64_t LowBits(uint64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

struct Type {
  enum Kind { kBits, kUnsigned, kSigned, kPredicate, kFloat, kBfloat, kTf32, kE4m3, kE5m2 };

  Kind kind = kBits;
  int bits = 32;  // Of one element.
  int count = 1;  // 2 for packed types such as f16x2.

  bool operator==(const Type&) const = default;

  int bytes() const { return bits * count / 8; }
  bool is_signed() const { return kind == kSigned; }
  bool is_real() const { return kind >= kFloat; }
  bool is_f32() const { return kind == kFloat && bits == 32; }
  bool is_f64() const { return kind == kFloat && bits == 64; }

  // Registers may hold anything above a value's width. This gives the value, widened to 64 bits.
  uint64_t Extend(uint64_t raw) const {
    const uint64_t top = uint64_t{1} << (bits * count - 1);
    const uint64_t sign = is_signed() ? top : 0;
    return ((raw & (2 * top - 1)) ^ sign) - sign;
  }

  bool Less(uint64_t a, uint64_t b) const {
    return is_signed() ? static_cast<int64_t>(Extend(a)) < static_cast<int64_t>(Extend(b))
                       : Extend(a) < Extend(b);
  }
};

// From a name without its dot: "u32".
std::optional<Type> ParseType(std::string_view name);

enum class Rounding { kNearestEven, kTowardZero, kDown, kUp, kNearestAway };

// The value of the lowest element of `raw`. Exact.
double ToDouble(Type type, uint64_t raw);

// One element of a real type, rounded once. With `saturate`, infinities become the largest finite
// number. Every NaN becomes the one that the hardware produces.
uint64_t FromDouble(Type type, double value, Rounding rounding = Rounding::kNearestEven,
                    bool saturate = false);
uint64_t FromInteger(Type type, bool negative, uint64_t magnitude, Rounding rounding);

// Turns a subnormal element into a zero of the same sign.
uint64_t FlushToZero(Type type, uint64_t raw);

// The bits of a numeric literal when it is used as `type`.
std::optional<uint64_t> ParseLiteral(std::string_view text, bool negative, Type type);

}  // namespace kernelgate::emulator

#endif  // KERNELGATE_DEVICES_EMULATOR_TYPE_H_
