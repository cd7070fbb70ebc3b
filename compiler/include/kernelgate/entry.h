// What the entry point that follows a submission needs, on every route. See
// compiler/source/entry_point.h.

#pragma once

namespace __kg_fallback {
struct Missing;
void solve(Missing*);
}  // namespace __kg_fallback

namespace __kg {

template <typename A, typename B>
struct Same {
  static constexpr bool value = false;
};
template <typename A>
struct Same<A, A> {
  static constexpr bool value = true;
};

// The type that a task's signature has where a file has T. HIP's headers add their own spellings.
template <typename T>
struct Canonical {
  using Type = T;
};
// int64_t is one of these two, and which depends on the route.
template <>
struct Canonical<long> {
  using Type = long long;
};
template <typename T>
struct Canonical<const T> {
  using Type = const typename Canonical<T>::Type;
};
template <typename T>
struct Canonical<T*> {
  using Type = typename Canonical<T>::Type*;
};

template <typename Found, typename Wanted>
struct Solve {
  static constexpr bool kDefined = true;
  static constexpr bool kMatches = false;

  template <auto kSolve, typename... Arguments>
  static void Call(Arguments...) {}
};

template <typename... Found, typename... Wanted>
struct Solve<void (*)(Found...), void (*)(Wanted...)> {
  static constexpr bool kDefined = !Same<void(Found...), void(__kg_fallback::Missing*)>::value;
  static constexpr bool kMatches = Same<void(typename Canonical<Found>::Type...),
                                        void(typename Canonical<Wanted>::Type...)>::value;

  template <auto kSolve>
  static void Call(Wanted... arguments) {
    if constexpr (kMatches) kSolve((Found)arguments...);
  }
};

template <typename Wanted, typename... Found>
struct Solve<void (*)(Found...) noexcept, Wanted> : Solve<void (*)(Found...), Wanted> {};

// An argument, from the low bytes of the word that a native recorder has for it.
template <typename T>
T FromWord(const unsigned long long& word) {
  T value;
  for (unsigned i = 0; i < sizeof value; ++i) ((char*)&value)[i] = ((const char*)&word)[i];
  return value;
}

}  // namespace __kg
