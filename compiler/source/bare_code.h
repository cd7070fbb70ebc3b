// Tells the code in a C++ text from its comments and literals, without compiling it.

#ifndef KERNELGATE_COMPILER_SOURCE_BARE_CODE_H_
#define KERNELGATE_COMPILER_SOURCE_BARE_CODE_H_

#include <string>

#include "absl/strings/string_view.h"

namespace kernelgate {

// The text with spaces in place of its comments, strings and character literals, so that places
// and lines stay the same. A quote that its line does not close is left alone, as prose needs.
// The time is linear in the length.
std::string BareCode(absl::string_view text);

// The length of the string at the start of `text`, with both double quotes, or 0 if its line does
// not close it.
size_t QuotedLength(absl::string_view text);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_SOURCE_BARE_CODE_H_
