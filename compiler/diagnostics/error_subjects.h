// What the errors of NVRTC, nvcc, GCC and clang are about.
//
// A source can make a compiler say anything. So these only narrow down what is then looked up in
// the machine's files or in a list of real names.

#ifndef KERNELGATE_COMPILER_DIAGNOSTICS_ERROR_SUBJECTS_H_
#define KERNELGATE_COMPILER_DIAGNOSTICS_ERROR_SUBJECTS_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace kernelgate {

// The first header that could not be opened, as it was included. Empty if there is none.
std::string UnopenedHeader(absl::string_view log);

// The names that errors call undeclared, alone or in a namespace, in their order.
std::vector<std::string> UndeclaredNames(absl::string_view log);

// Whether the machine may have caused a failure: a header could not be opened, or the system
// refused something for lack of room.
bool SuggestsHostTrouble(absl::string_view log);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_DIAGNOSTICS_ERROR_SUBJECTS_H_
