#include "server/executors/tool_stamp.h"

#include <sys/stat.h>

#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/toolchain/nvcc.h"
#include "compiler/toolchain/toolchain.h"
#include "devices/pytorch/pytorch.h"

namespace kernelgate {

std::string ToolStamp(const Installation& installation, const v1::Environment& environment) {
  std::vector<std::filesystem::path> files = {installation.judge(), installation.job(),
                                              installation.recorder()};
  if (const auto toolchain = Toolchain::Find(installation); toolchain.ok()) {
    files.insert(files.end(), {toolchain->nvrtc, toolchain->ptxas, toolchain->root / "bin/nvcc"});
    if (const auto nvcc = Nvcc::Find(*toolchain, installation); nvcc.ok()) {
      files.push_back(nvcc->host().driver);
      if (!nvcc->cutlass().empty()) files.push_back(nvcc->cutlass() / "include/cutlass/version.h");
    }
  }
  std::string stamp = environment.compiler();
  for (const std::filesystem::path& file : files) {
    struct stat facts = {};
    if (stat(file.c_str(), &facts) == 0)
      absl::StrAppend(&stamp, " ", facts.st_size, "@", facts.st_mtime);
  }
  if (environment.device_kind() == v1::DEVICE_KIND_CUDA) {
    const absl::StatusOr<PyTorch> pytorch = PyTorch::Find(installation);
    if (pytorch.ok() && pytorch->gpu_support().ok())
      absl::StrAppend(&stamp, " ", pytorch->library());
  }
  return stamp;
}

}  // namespace kernelgate
