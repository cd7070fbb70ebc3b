#include "base/encoding.h"

#include <iconv.h>

#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

namespace kernelgate {
namespace {

// PowerShell and Notepad write UTF-16.
absl::StatusOr<std::string> FromUtf16(std::string bytes, const std::string& what) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::InvalidArgumentError(what + " is UTF-16; save it as UTF-8");
  }
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  if (in_left != 0) return absl::InvalidArgumentError(what + " is not valid UTF-16 text");
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(absl::string_view bytes, const std::string& what) {
  std::string text(absl::StripPrefix(bytes, "\xef\xbb\xbf"));
  if (absl::StartsWith(bytes, "\xff\xfe") || absl::StartsWith(bytes, "\xfe\xff")) {
    KG_ASSIGN_OR_RETURN(text, FromUtf16(std::string(bytes), what));
  }
  return absl::StrReplaceAll(text, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace kernelgate
