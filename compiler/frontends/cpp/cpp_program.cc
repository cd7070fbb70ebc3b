#include "compiler/frontends/cpp/cpp_program.h"

#include <utility>

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// It is kept as NVRTC's job would send it, in which the whole PTX is the launcher.
std::string CppProgram::Serialize() const {
  ipc::CompileReply stored;
  stored.set_log(compilation.diagnostics);
  stored.set_compiler(compilation.compiler);
  *stored.mutable_module() = compilation.code.modules(0);
  stored.set_whole_ptx(launcher);
  return stored.SerializeAsString();
}

std::optional<CppProgram> CppProgram::Parse(const std::string& bytes) {
  ipc::CompileReply stored;
  if (!stored.ParseFromString(bytes)) return std::nullopt;
  CppProgram program;
  program.compilation.diagnostics = stored.log();
  program.compilation.compiler = stored.compiler();
  *program.compilation.code.add_modules() = std::move(*stored.mutable_module());
  program.launcher = std::move(*stored.mutable_whole_ptx());
  return program;
}

}  // namespace kernelgate
