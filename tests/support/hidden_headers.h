// /usr/local/include is in every host compiler's own search path, and the jail hides it.

#ifndef KERNELGATE_TESTS_SUPPORT_HIDDEN_HEADERS_H_
#define KERNELGATE_TESTS_SUPPORT_HIDDEN_HEADERS_H_

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"

namespace kernelgate {

// Lines of C++ that ask whether each header there exists.
inline std::string ProbesForHiddenHeaders() {
  std::string lines;
  std::error_code none;
  for (const auto& file : std::filesystem::directory_iterator("/usr/local/include", none)) {
    absl::StrAppend(&lines, "#if __has_include(<", file.path().filename().string(), ">)\n#endif\n");
  }
  return lines;
}

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_HIDDEN_HEADERS_H_
