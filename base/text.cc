#include "base/text.h"

#include <cxxabi.h>
#include <openssl/asn1.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace kernelgate {
namespace {

// The length of the printable character that starts `bytes`, or 0 if there is none.
size_t PrintableLength(absl::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t' ? 1 : 0;
  unsigned long code = 0;  // NOLINT(google-runtime-int): OpenSSL's type.
  const int length = UTF8_getc(reinterpret_cast<const unsigned char*>(bytes.data()),
                               static_cast<int>(std::min<size_t>(bytes.size(), 4)), &code);
  // C1 controls lie below U+00A0. Protobuf would refuse a surrogate, and what is past U+10FFFF.
  const bool printable = code >= 0xa0 && (code < 0xd800 || code > 0xdfff) && code <= 0x10ffff;
  return length > 0 && printable ? length : 0;
}

}  // namespace

std::string Printable(absl::string_view bytes, size_t max_bytes) {
  std::string text;
  while (!bytes.empty() && text.size() < max_bytes) {
    const size_t length = PrintableLength(bytes);
    absl::StrAppend(&text, length == 0 ? "\uFFFD" : bytes.substr(0, length));
    bytes.remove_prefix(length == 0 ? 1 : length);
  }
  if (!bytes.empty()) absl::StrAppend(&text, " [", bytes.size(), " more bytes]");
  return text;
}

std::string WithCommas(int64_t number) {
  std::string text = absl::StrCat(number);
  const int first_digit = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(text.size()) - 3; at > first_digit; at -= 3)
    text.insert(at, 1, ',');
  return text;
}

std::string FormatMicroseconds(double microseconds) {
  double value = microseconds;
  const char* unit = "µs";
  for (const char* larger : {"ms", "s"}) {
    if (value < 999.5) break;
    value /= 1000;
    unit = larger;
  }
  return absl::StrFormat("%.*f %s", value < 9.995 ? 2 : value < 99.95 ? 1 : 0, value, unit);
}

std::string Sha256(absl::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return absl::BytesToHexString(digest);
}

namespace {

// For a symbol that is too long for the demangler, as CUTLASS's are: its scopes and name, each of
// which follows its length.
std::string OuterName(const std::string& symbol) {
  absl::string_view rest = absl::StripPrefix(absl::StripPrefix(symbol, "_Z"), "N");
  std::string name;
  for (size_t length = 0;
       absl::SimpleAtoi(rest.substr(0, rest.find_first_not_of("0123456789")), &length);) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of("0123456789")));
    absl::StrAppend(&name, name.empty() ? "" : "::", rest.substr(0, length));
    rest.remove_prefix(std::min(rest.size(), length));
  }
  if (name.empty()) return symbol;
  return absl::StartsWith(rest, "I") ? name + "<...>" : name;
}

}  // namespace

std::string Demangle(const std::string& symbol) {
  if (!absl::StartsWith(symbol, "_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (full == nullptr) return OuterName(symbol);
  const std::string name = absl::StrReplaceAll(full.get(), {{"(anonymous namespace)::", ""}});
  const absl::string_view bare = absl::StripPrefix(name, "void ");
  return std::string(bare.substr(0, bare.find('(')));
}

}  // namespace kernelgate
