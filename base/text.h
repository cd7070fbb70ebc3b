// Turns untrusted bytes and raw numbers into text for people.

#ifndef KERNELGATE_BASE_TEXT_H_
#define KERNELGATE_BASE_TEXT_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace kernelgate {

// Valid UTF-8 with no control characters but newline and tab, so it is safe in a protobuf string
// and on a terminal. Text beyond `max_bytes` is replaced by a note.
std::string Printable(absl::string_view bytes, size_t max_bytes = 16 << 10);

// 1234567 becomes "1,234,567".
std::string WithCommas(int64_t number);

// Three significant digits with a unit: "21.7 µs", "1.25 ms", "2.00 s".
std::string FormatMicroseconds(double microseconds);

// The SHA-256 of `bytes`, in hexadecimal.
std::string Sha256(absl::string_view bytes);

// The C++ name behind a linker symbol, without its parameter list. It can take exponential time,
// so a submission's symbols are demangled only in a jail.
std::string Demangle(const std::string& symbol);

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_TEXT_H_
