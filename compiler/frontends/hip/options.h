// The options with which clang, inside hipRTC or outside it, compiles for an AMD GPU.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_OPTIONS_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_OPTIONS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "base/installation.h"
#include "compiler/frontends/hip/toolchain.h"

namespace kernelgate::hip {

using Options = std::vector<std::string>;

Options TrustedOptions(const Installation& installation, const std::string& architecture);

// For both passes, which must see the same program.
Options SubmissionOptions(const Installation& installation, const std::string& architecture,
                          const Clang& clang, const std::filesystem::path& cuda_headers);

// These go before a submission's options. `builtin_header` is hipRTC's, and `no_code` an empty
// file.
Options HostPassOptions(const Installation& installation, const std::string& builtin_header,
                        const std::string& no_code);

}  // namespace kernelgate::hip

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_OPTIONS_H_
