#include "compiler/binary/device_code.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/text.h"
#include "compiler/source/entry_point.h"
#include "devices/emulator/ptx_module.h"

namespace kernelgate {
namespace {

using emulator::Module;
using emulator::Space;
using emulator::Token;

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 30;

ipc::Fault CompileError(std::string message) {
  return MakeFault(v1::VERDICT_COMPILE_ERROR, std::move(message));
}

// The launcher may hand a variable's address to a kernel that does not name it. String literals
// and functions' statics are the launcher's own.
bool MayReachDevice(const emulator::Variable& variable) {
  return variable.relocations.empty() && !variable.name.starts_with("$str") &&
         !variable.name.starts_with("__unnamed") && !variable.name.starts_with("_ZZ");
}

Finding CheckCall(Token name) {
  for (const Token provided : {"vprintf", "__assertfail", "malloc", "free"}) {
    if (name == provided) return std::nullopt;
  }
  if (name.starts_with("__cuda") || name.starts_with("__kg_")) {
    return CompileError(kDeviceLaunchAdvice);
  }
  return CompileError(absl::StrCat("`", Demangle(std::string(name)), "` is used but not defined"));
}

}  // namespace

ipc::Symbols DescribeModule(const Module& module) {
  ipc::Symbols symbols;
  for (const auto& [name, function] : module.functions()) {
    if (!function.is_kernel || !function.is_defined || name == kEntryPoint) continue;
    ipc::Kernel& kernel = (*symbols.mutable_kernels())[std::string(name)];
    kernel.set_max_threads(function.max_threads);
    kernel.set_cluster_blocks(function.cluster[0] * function.cluster[1] * function.cluster[2]);
    const std::vector<uint64_t> offsets = function.ParameterOffsets();
    for (size_t i = 0; i < function.parameters.size(); ++i) {
      ipc::Kernel::Parameter& parameter = *kernel.add_parameters();
      parameter.set_offset(offsets[i]);
      parameter.set_bytes(function.parameters[i].bytes);
    }
  }
  for (const auto& [name, variable] : module.variables()) {
    if (variable.space != Space::kShared) {
      (*symbols.mutable_variables())[std::string(name)] = variable.bytes;
    }
  }
  return symbols;
}

Finding ExtractDeviceCode(const std::string& whole_ptx, ipc::Module& device_code) {
  if (whole_ptx.size() > kMaxPtxBytes) return CompileError(kTooMuchPtx);
  const absl::StatusOr<std::unique_ptr<Module>> parsed = Module::Parse(whole_ptx);
  if (!parsed.ok())
    return MakeFault(v1::VERDICT_UNSUPPORTED, std::string(parsed.status().message()));
  const Module& module = **parsed;

  if (const emulator::Function* solve = module.FindFunction("solve"); solve && solve->is_kernel) {
    return CompileError(kSolveIsKernel);
  }

  std::vector<Token> roots;
  for (const auto& [name, function] : module.functions()) {
    if (function.is_kernel && name != kEntryPoint) roots.push_back(name);
  }
  for (const Token name : module.Reachable({kEntryPoint})) {
    const emulator::Variable* variable = module.FindVariable(name);
    if (variable != nullptr && MayReachDevice(*variable)) roots.push_back(name);
  }
  if (module.FindFunction(kEntryPoint) == nullptr) {
    for (const auto& [name, variable] : module.variables()) roots.push_back(name);
  }

  const std::set<Token> kept = module.Reachable(roots);
  uint64_t variable_bytes = 0;
  bool has_variables = false;
  for (const Token name : kept) {
    if (const emulator::Function* function = module.FindFunction(name)) {
      if (!function->is_defined) {
        if (Finding finding = CheckCall(name)) return finding;
      }
      has_variables |= std::any_of(function->body.begin(), function->body.end(), [](Token token) {
        return token == ".global" || token == ".const";
      });
    } else if (const emulator::Variable* variable = module.FindVariable(name);
               variable->space != Space::kShared) {
      has_variables = true;
      variable_bytes += variable->bytes;
    }
  }
  if (variable_bytes > kMaxVariableBytes) {
    return CompileError("the file's __device__ variables take more than the limit of 1 GiB");
  }
  device_code.set_ptx(module.TextOf(kept));
  device_code.set_has_variables(has_variables);
  *device_code.mutable_symbols() = DescribeModule(module);
  return std::nullopt;
}

}  // namespace kernelgate
