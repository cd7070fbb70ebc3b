#include "compiler/frontends/hip/hiprtc_frontend.h"

#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/frontends/cpp/answer_files.h"
#include "compiler/frontends/hip/host_pass.h"
#include "compiler/frontends/hip/messages.h"
#include "compiler/record/native_recording.h"
#include "compiler/source/entry_point.h"
#include "compiler/source/library_headers.h"
#include "compiler/toolchain/jailed_job.h"
#include "devices/hip/chips.h"
#include "devices/hip/rocm.h"
#include "kernelgate/ipc/hip.pb.h"

namespace kernelgate {
namespace {

using Folders = std::vector<std::filesystem::path>;

// hipRTC would blame a temporary file.
std::string WithOwnName(const Source& source) {
  return absl::StrCat("#line 1 \"", source.file_name, "\"\n", source.text, "\n");
}

// Writes the answer's files to a folder of their own. `entry_point` follows the first unit.
absl::StatusOr<hip::HipUnits> WriteHipUnits(const SourceSet& sources,
                                            const std::string& entry_point,
                                            const JailedBuildDir& build_dir) {
  if (sources.is_plain()) return hip::HipUnits{{WithOwnName(sources.first()) + entry_point}};
  const std::filesystem::path top = build_dir.path() / "answer";
  for (const Source& file : sources.files()) {
    KG_RETURN_IF_ERROR(build_dir.Write(top / file.file_name, WithOwnName(file)));
  }
  hip::HipUnits units;
  for (const std::string& unit : sources.units()) {
    units.texts.push_back(
        absl::StrCat("#line 1 \"kernelgate\"\n", sources.Macros(), IncludeLine(top / unit)));
  }
  units.texts[0] += entry_point;
  std::error_code ignored;
  for (const std::string& folder : sources.include_folders()) {
    std::filesystem::create_directories(top / folder, ignored);
    units.include_options.push_back("-I" + (top / folder).string());
  }
  return units;
}

// What hipRTC and clang may read while they compile an answer, beyond hipRTC's libraries. The
// toolkit's headers declare the recorder's functions.
Folders ReadableByBothPasses(const Installation& installation, const Toolchain& toolchain,
                             const hip::Clang& clang, const HostCompiler& linker) {
  Folders readable = linker.folders;
  readable.insert(readable.end(),
                  {installation.headers(), toolchain.include, clang.headers, clang.libraries});
  return readable;
}

// hipRTC, set up for one source.
struct DevicePass {
  absl::StatusOr<Compilation> RunHiprtc(const std::string& text, const sandbox::Limits& limits,
                                        const hip::Options& first_options = {}) const {
    ipc::HiprtcRequest request;
    request.set_hiprtc(rocm.hiprtc);
    request.set_builtins(rocm.builtins);
    request.set_comgr(rocm.comgr);
    request.set_source(text);
    for (const std::string& option : first_options) request.add_options(option);
    for (const std::string& option : options) request.add_options(option);
    request.set_header_path(folder / hip::kBuiltinHeader);

    sandbox::Command command = sandbox.JobCommand("compile-hip");
    command.limits = limits;
    command.environment = {"LD_LIBRARY_PATH=" + rocm.libraries.string(),
                           "TMPDIR=" + folder.string(), "AMD_COMGR_CACHE=0"};
    command.policy.writable = {folder};
    Folders& allowed = command.policy.readable;
    allowed.insert(allowed.end(), readable.begin(), readable.end());
    allowed.push_back(rocm.libraries);
    std::string output;
    KG_ASSIGN_OR_RETURN(
        ipc::CompileReply reply,
        RunJob<ipc::CompileReply>(sandbox, command, request.SerializeAsString(), "the compiler",
                                  v1::VERDICT_COMPILE_ERROR, &output));
    if (!reply.error().empty()) return absl::InternalError("hipRTC: " + Printable(reply.error()));

    Compilation compilation;
    compilation.compiler = rocm.name;
    compilation.finding = FindingIn(reply);
    *compilation.code.add_modules() = std::move(*reply.mutable_module());
    // The back end and the linker print some of their errors.
    const std::string log = reply.log() + (compilation.finding ? output : "");
    compilation.diagnostics = Printable(absl::StripAsciiWhitespace(log));
    if (compilation.finding && compilation.finding->message().empty()) {
      compilation.finding->set_message(hip::FirstClangError(compilation.diagnostics));
    }
    return compilation;
  }

  // The same, and a finding is one that a control does not get.
  absl::StatusOr<Compilation> CompileKernels(const hip::HipUnits& units,
                                             const sandbox::Limits& limits) const {
    Compilation compilation;
    for (const std::string& text : units.texts) {
      KG_ASSIGN_OR_RETURN(Compilation unit, RunHiprtc(text, limits, units.include_options));
      compilation.compiler = unit.compiler;
      compilation.finding = unit.finding;
      *compilation.code.add_modules() = std::move(*unit.code.mutable_modules(0));
      compilation.diagnostics = Printable(absl::StripAsciiWhitespace(
          absl::StrCat(compilation.diagnostics, "\n", unit.diagnostics)));
      if (compilation.finding) break;
    }
    if (!compilation.finding) return compilation;
    KG_RETURN_IF_ERROR(CheckRoomIn(folder));
    KG_ASSIGN_OR_RETURN(const Compilation control,
                        RunHiprtc(hip::kControlProgram, CompilerLimits().compile));
    if (!control.finding) return compilation;
    return absl::InternalError(
        Printable(absl::StrCat("hipRTC does not work here: ", control.finding->message(), "\n",
                               control.diagnostics),
                  2048));
  }

  const sandbox::Sandbox& sandbox;
  const hip::RtcToolchain& rocm;
  hip::Options options;
  Folders readable;
  std::filesystem::path folder;  // For temporary files.
};

}  // namespace

Folders HiprtcFrontend::ReadableFolders(const Toolchain& toolchain,
                                        const Installation& installation) {
  Folders folders;
  const absl::StatusOr<HostCompiler> linker = HostCompiler::Find();
  for (const hip::Rocm& rocm : hip::Rocm::FindAll(installation)) {
    folders.push_back(rocm.runtime.parent_path());
    const absl::StatusOr<hip::Clang> clang = hip::Clang::Find(rocm.root);
    if (!clang.ok() || !linker.ok()) continue;
    const Folders more = ReadableByBothPasses(installation, toolchain, *clang, *linker);
    folders.insert(folders.end(), more.begin(), more.end());
  }
  return folders;
}

HiprtcFrontend::HiprtcFrontend(std::shared_ptr<const CppTools> tools)
    : CppFrontend({kRoute, "hipRTC", {v1::LANGUAGE_CUDA, v1::LANGUAGE_HIP}}, {.for_amd = true},
                  std::move(tools)) {}

bool HiprtcFrontend::CompilesFor(const ipc::Target& target) const { return hip::IsAmd(target); }

absl::Status HiprtcFrontend::CheckInstalled(const ipc::Target& target) const {
  return hip::RtcToolchain::Find(tools().installation, target.architecture()).status();
}

absl::StatusOr<Compilation> HiprtcFrontend::CompileTrusted(const sandbox::Sandbox& sandbox,
                                                           const ipc::Target& target,
                                                           const Source& source) const {
  const Installation& installation = tools().installation;
  KG_ASSIGN_OR_RETURN(const hip::RtcToolchain rocm,
                      hip::RtcToolchain::Find(installation, target.architecture()));
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  const DevicePass pass = {sandbox,
                           rocm,
                           hip::TrustedOptions(installation, target.architecture()),
                           {installation.references(), installation.headers()},
                           folder.path()};
  return pass.CompileKernels({{WithOwnName(source)}}, tools().limits.compile);
}

absl::StatusOr<CppProgram> HiprtcFrontend::Compile(const sandbox::Sandbox& sandbox,
                                                   const ipc::Target& target,
                                                   const FrontendInput& input) const {
  const Installation& installation = tools().installation;
  KG_ASSIGN_OR_RETURN(const hip::RtcToolchain rocm,
                      hip::RtcToolchain::Find(installation, target.architecture()));
  KG_ASSIGN_OR_RETURN(hip::Clang clang, hip::Clang::Find(rocm.root));
  KG_ASSIGN_OR_RETURN(HostCompiler linker, HostCompiler::Find());
  const Folders readable = ReadableByBothPasses(installation, tools().toolchain, clang, linker);
  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                      JailedBuildDir::Create(sandbox, readable, tools().limits.compile));
  const std::filesystem::path libraries = build_dir.path() / kLibraryFolder;
  for (const auto& [name, text] : LibraryHeaders(input.sources, installation.headers())) {
    KG_RETURN_IF_ERROR(build_dir.Write(libraries / name, text));
  }
  hip::Options options =
      hip::SubmissionOptions(installation, target.architecture(), clang, tools().toolchain.include);
  options.push_back("-I" + libraries.string());
  KG_ASSIGN_OR_RETURN(const CommandLine search, build_dir.HeaderSearchOptions(clang.program));
  options.insert(options.end(), search.begin(), search.end());
  options.insert(options.end(), input.options.begin(), input.options.end());

  KG_ASSIGN_OR_RETURN(
      const hip::HipUnits units,
      WriteHipUnits(input.sources,
                    NativeEntryPointSource(input.signature.types, input.signature.declaration),
                    build_dir));
  const DevicePass device = {sandbox, rocm, options, readable, build_dir.path()};
  CppProgram program;
  KG_ASSIGN_OR_RETURN(program.compilation, device.CompileKernels(units, tools().limits.compile));
  if (program.compilation.finding) return program;
  const hip::HostPass host = {installation, std::move(clang), std::move(linker),
                              std::move(options)};
  KG_RETURN_IF_ERROR(host.AddLauncher(sandbox, readable, build_dir, units, program));
  return program;
}

absl::StatusOr<Recording> HiprtcFrontend::Record(
    const sandbox::Sandbox& sandbox, const ipc::Target& target, const CppProgram& program,
    const std::vector<ipc::RecordRequest::Call>& calls) const {
  return RecordNatively(sandbox, tools().installation, target, program.launcher,
                        program.compilation.code, calls, tools().limits.record);
}

}  // namespace kernelgate
