// The parts of the C and C++ libraries that kernels and launchers use and that cost no time to
// compile. nvcc makes most of them visible without any #include, so all are always here.

#pragma once

// <stdint.h>, with the same types as libcu++ gives under NVRTC.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
typedef int64_t intmax_t;
typedef uint64_t uintmax_t;
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 0x7fffffff
#define UINT32_MAX 0xffffffffU
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffLL
#define UINT64_MAX 0xffffffffffffffffULL
#define SIZE_MAX 0xffffffffffffffffUL
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#define PRId64 "lld"
#define PRIu64 "llu"

// <limits.h>
#define CHAR_BIT 8
#define SCHAR_MIN INT8_MIN
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 0x7fffffff
#define UINT_MAX 0xffffffffU
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 0x7fffffffffffffffL
#define ULONG_MAX 0xffffffffffffffffUL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX 0xffffffffffffffffULL

// <float.h>
#define FLT_MANT_DIG 24
#define FLT_EPSILON 0x1p-23f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_MANT_DIG 53
#define DBL_EPSILON 0x1p-52
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023

// <math.h>
#define INFINITY (__builtin_bit_cast(float, 0x7f800000))
#define HUGE_VALF (__builtin_bit_cast(float, 0x7f800000))
#define HUGE_VAL (__builtin_bit_cast(double, 0x7ff0000000000000))
#define NAN (__builtin_bit_cast(float, 0x7fc00000))
#define M_E 2.718281828459045235
#define M_LOG2E 1.442695040888963407
#define M_LOG10E 0.434294481903251828
#define M_LN2 0.693147180559945309
#define M_LN10 2.302585092994045684
#define M_PI 3.141592653589793238
#define M_PI_2 1.570796326794896619
#define M_PI_4 0.785398163397448310
#define M_1_PI 0.318309886183790672
#define M_2_PI 0.636619772367581343
#define M_2_SQRTPI 1.128379167095512574
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 0.707106781186547524

// Overloads for integers, as in sqrt(128).
#define KG_FOR_INTEGERS(function)                     \
  template <typename T, typename = decltype(T() % 2)> \
  double function(T value) {                          \
    return function(static_cast<double>(value));      \
  }
KG_FOR_INTEGERS(sqrt)
KG_FOR_INTEGERS(log)
KG_FOR_INTEGERS(log2)
KG_FOR_INTEGERS(ceil)
KG_FOR_INTEGERS(floor)
#undef KG_FOR_INTEGERS

// <stddef.h>
#define offsetof(type, member) __INTADDR__(&(((type*)0)->member))

// <stdio.h> and <stdlib.h>. Both streams are the job's one output.
struct __kg_file;
typedef __kg_file FILE;
#define stdout (static_cast<FILE*>(nullptr))
#define stderr (static_cast<FILE*>(nullptr))
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 0x7fffffff

extern "C" void __kg_exit(int status);
extern "C" void __kg_unsupported(const char* what);

template <typename... Values>
int fprintf(FILE*, const char* format, Values... values) {
  return printf(format, values...);
}
inline int puts(const char* text) { return printf("%s\n", text); }
inline int fputs(const char* text, FILE*) { return printf("%s", text); }
inline int fflush(FILE*) { return 0; }
inline void exit(int status) { __kg_exit(status); }
inline void abort() { __trap(); }
inline char* getenv(const char*) { return nullptr; }
inline void* calloc(size_t count, size_t size) {
  return memset(malloc(count * size), 0, count * size);
}
inline void srand(unsigned) {}
inline int rand() {
  __kg_unsupported("rand");
  return 0;
}
inline int atoi(const char*) {
  __kg_unsupported("atoi");
  return 0;
}

// <string.h>
inline size_t strlen(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t, ::size_t, ::uint16_t,
    ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;
using nullptr_t = decltype(nullptr);

using ::abort, ::atoi, ::calloc, ::exit, ::fflush, ::fprintf, ::fputs, ::free, ::getenv, ::malloc,
    ::memcpy, ::memset, ::printf, ::puts, ::rand, ::srand, ::strlen;

using ::abs, ::atan, ::atan2, ::ceil, ::ceilf, ::copysign, ::cos, ::cosf, ::erf, ::erfc, ::erff,
    ::exp, ::exp2, ::exp2f, ::expf, ::expm1, ::fabs, ::fabsf, ::floor, ::floorf, ::fma, ::fmaf,
    ::fmax, ::fmaxf, ::fmin, ::fminf, ::fmod, ::frexp, ::isfinite, ::isinf, ::isnan, ::ldexp, ::log,
    ::log10, ::log1p, ::log2, ::log2f, ::logf, ::lround, ::nearbyint, ::pow, ::powf, ::rint,
    ::round, ::roundf, ::signbit, ::sin, ::sinf, ::sqrt, ::sqrtf, ::tan, ::tanh, ::tanhf, ::trunc;

template <typename T>
constexpr const T& min(const T& a, const T& b) {
  return b < a ? b : a;
}
template <typename T>
constexpr const T& max(const T& a, const T& b) {
  return a < b ? b : a;
}
template <typename T>
constexpr T min(initializer_list<T> values) {
  T least = *values.begin();
  for (const T& value : values) least = value < least ? value : least;
  return least;
}
template <typename T>
constexpr T max(initializer_list<T> values) {
  T most = *values.begin();
  for (const T& value : values) most = most < value ? value : most;
  return most;
}
template <typename T>
constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return value < low ? low : high < value ? high : value;
}
template <typename T>
constexpr void swap(T& a, T& b) {
  T old = static_cast<T&&>(a);
  a = static_cast<T&&>(b);
  b = static_cast<T&&>(old);
}
}  // namespace std
