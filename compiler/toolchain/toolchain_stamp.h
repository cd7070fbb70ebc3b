// Tells whether code that was compiled earlier is what would be compiled now.

#ifndef KERNELGATE_COMPILER_TOOLCHAIN_TOOLCHAIN_STAMP_H_
#define KERNELGATE_COMPILER_TOOLCHAIN_TOOLCHAIN_STAMP_H_

#include <string>

#include "base/installation.h"
#include "compiler/toolchain/toolchain.h"

namespace kernelgate {

// Changes when kernelgate, a compiler of any route, or a header of kernelgate's, the toolkit's or
// CUTLASS's is installed, removed or replaced. Files count by their name, size and time, of which
// it looks at a few thousand.
std::string ToolchainStamp(const Toolchain& toolchain, const Installation& installation);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_TOOLCHAIN_TOOLCHAIN_STAMP_H_
