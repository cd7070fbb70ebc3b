#include "compiler/frontends/hip/hiprtc.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/frontends/hip/host_pass.h"
#include "compiler/frontends/hip/messages.h"
#include "compiler/source/library_headers.h"
#include "compiler/toolchain/jailed_job.h"
#include "kernelgate/ipc/hip.pb.h"

namespace kernelgate {
namespace {

// hipRTC would blame a temporary file.
std::string WithOwnName(const Source& source) {
  return absl::StrCat("#line 1 \"", source.file_name, "\"\n", source.text, "\n");
}

}  // namespace

Hiprtc::Hiprtc(sandbox::Sandbox sandbox, Installation installation, std::string architecture,
               const sandbox::Limits& limits, hip::RtcToolchain toolchain)
    : sandbox_(std::move(sandbox)),
      installation_(std::move(installation)),
      architecture_(std::move(architecture)),
      limits_(limits),
      toolchain_(std::move(toolchain)) {}

absl::StatusOr<Hiprtc> Hiprtc::Find(sandbox::Sandbox sandbox, const Installation& installation,
                                    const std::string& architecture,
                                    const sandbox::Limits& limits) {
  KG_ASSIGN_OR_RETURN(hip::RtcToolchain toolchain,
                      hip::RtcToolchain::Find(installation, architecture));
  return Hiprtc(std::move(sandbox), installation, architecture, limits, std::move(toolchain));
}

Hiprtc::Folders Hiprtc::ReadableByBothPasses(const Installation& installation,
                                             const std::filesystem::path& cuda_headers,
                                             const hip::Clang& clang, const HostCompiler& linker) {
  Folders readable = linker.folders;
  readable.insert(readable.end(),
                  {installation.headers(), cuda_headers, clang.headers, clang.libraries});
  return readable;
}

absl::StatusOr<Compilation> Hiprtc::RunHiprtc(const std::string& text, const hip::Options& options,
                                              const Folders& readable,
                                              const std::filesystem::path& folder,
                                              const sandbox::Limits& limits) const {
  ipc::HiprtcRequest request;
  request.set_hiprtc(toolchain_.hiprtc);
  request.set_builtins(toolchain_.builtins);
  request.set_comgr(toolchain_.comgr);
  request.set_source(text);
  for (const std::string& option : options) request.add_options(option);
  request.set_header_path(folder / hip::kBuiltinHeader);

  sandbox::Command command = sandbox_.JobCommand("compile-hip");
  command.limits = limits;
  command.environment = {"LD_LIBRARY_PATH=" + toolchain_.libraries.string(),
                         "TMPDIR=" + folder.string(), "AMD_COMGR_CACHE=0"};
  command.policy.writable = {folder};
  Folders& allowed = command.policy.readable;
  allowed.insert(allowed.end(), readable.begin(), readable.end());
  allowed.insert(allowed.end(), {toolchain_.libraries, installation_.headers()});
  std::string output;
  KG_ASSIGN_OR_RETURN(
      ipc::CompileReply reply,
      RunJob<ipc::CompileReply>(sandbox_, command, request.SerializeAsString(), "the compiler",
                                v1::VERDICT_COMPILE_ERROR, &output));
  if (!reply.error().empty()) return absl::InternalError("hipRTC: " + Printable(reply.error()));

  Compilation compilation;
  compilation.route = "hiprtc";
  compilation.compiler = toolchain_.name;
  compilation.finding = FindingIn(reply);
  compilation.code = std::move(*reply.mutable_code());
  // The back end and the linker print some of their errors.
  const std::string log = reply.log() + (compilation.finding ? output : "");
  compilation.diagnostics = Printable(absl::StripAsciiWhitespace(log));
  if (compilation.finding && compilation.finding->message().empty()) {
    compilation.finding->set_message(hip::FirstClangError(compilation.diagnostics));
  }
  return compilation;
}

absl::StatusOr<Compilation> Hiprtc::CompileKernels(const std::string& text,
                                                   const hip::Options& options,
                                                   const Folders& readable,
                                                   const std::filesystem::path& folder) const {
  KG_ASSIGN_OR_RETURN(Compilation compilation, RunHiprtc(text, options, readable, folder, limits_));
  if (!compilation.finding) return compilation;
  KG_RETURN_IF_ERROR(CheckRoomIn(folder));
  KG_ASSIGN_OR_RETURN(const Compilation control, RunHiprtc(hip::kControlProgram, options, readable,
                                                           folder, CompilerLimits().compile));
  if (!control.finding) return compilation;
  return absl::InternalError(
      Printable(absl::StrCat("hipRTC does not work here: ", control.finding->message(), "\n",
                             control.diagnostics),
                2048));
}

absl::StatusOr<Compilation> Hiprtc::CompileTrusted(const Source& source) const {
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  return CompileKernels(WithOwnName(source), hip::TrustedOptions(installation_, architecture_),
                        {installation_.references()}, folder.path());
}

absl::StatusOr<Compilation> Hiprtc::CompileSubmission(const Source& source,
                                                      const std::string& entry_point,
                                                      const std::filesystem::path& cuda_headers,
                                                      const hip::Options& further_options) const {
  KG_ASSIGN_OR_RETURN(hip::Clang clang, hip::Clang::Find(toolchain_.root));
  KG_ASSIGN_OR_RETURN(HostCompiler linker, HostCompiler::Find());
  const Folders readable = ReadableByBothPasses(installation_, cuda_headers, clang, linker);
  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                      JailedBuildDir::Create(sandbox_, readable, limits_));
  const std::filesystem::path libraries = build_dir.path() / kLibraryFolder;
  for (const auto& [name, text] : LibraryHeaders(source, installation_.headers())) {
    KG_RETURN_IF_ERROR(build_dir.Write(libraries / name, text));
  }
  hip::Options options = hip::SubmissionOptions(installation_, architecture_, clang, cuda_headers);
  options.push_back("-I" + libraries.string());
  options.insert(options.end(), further_options.begin(), further_options.end());

  const std::string text = WithOwnName(source) + entry_point;
  KG_ASSIGN_OR_RETURN(Compilation compilation,
                      CompileKernels(text, options, readable, build_dir.path()));
  if (compilation.finding) return compilation;
  const hip::HostPass host = {installation_, std::move(clang), std::move(linker),
                              std::move(options)};
  KG_RETURN_IF_ERROR(host.AddLauncher(sandbox_, readable, build_dir, text, compilation));
  return compilation;
}

}  // namespace kernelgate
