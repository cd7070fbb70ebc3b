#include "compiler/frontends/nvcc/nvcc_frontend.h"

#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/diagnostics/error_subjects.h"
#include "compiler/frontends/cpp/answer_files.h"
#include "compiler/frontends/nvcc/nvcc_build.h"
#include "compiler/frontends/nvcc/nvcc_steps.h"
#include "compiler/record/native_recording.h"
#include "compiler/source/entry_point.h"
#include "compiler/source/library_headers.h"
#include "compiler/toolchain/background_work.h"
#include "compiler/toolchain/jailed_build_dir.h"
#include "compiler/toolchain/jailed_job.h"
#include "devices/hip/chips.h"

namespace kernelgate {
namespace {

constexpr char kControlSource[] = "__global__ void k() {}\nvoid f() { k<<<1, 1>>>(); }\n";

// A folder with all that nvcc's steps start from. `entry_point` follows the first file.
absl::StatusOr<JailedBuildDir> PrepareForNvcc(const sandbox::Sandbox& sandbox,
                                              const CppTools& tools, const SourceSet& sources,
                                              const std::string& entry_point,
                                              const sandbox::Limits& limits) {
  const std::filesystem::path headers = tools.installation.headers();
  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                      JailedBuildDir::Create(sandbox, tools.nvcc->Readable(), limits));
  KG_RETURN_IF_ERROR(WriteAnswerFiles(sources, build_dir));
  for (size_t number = 0; number < sources.units().size(); ++number) {
    KG_RETURN_IF_ERROR(build_dir.Write(
        NvccUnit{number}.input(),
        absl::StrCat("#include <stdint.h>\n", IncludeLine(headers / "kernelgate/entry.h"),
                     sources.Macros(), IncludeLine(sources.units()[number]),
                     number == 0 ? entry_point : "")));
    KG_RETURN_IF_ERROR(WriteRegistration(build_dir, {number}, headers));
  }
  for (const auto& [name, text] : LibraryHeaders(sources, headers)) {
    KG_RETURN_IF_ERROR(build_dir.Write(std::filesystem::path(kLibraryFolder) / name, text));
  }
  return build_dir;
}

std::vector<std::string> NvccOptions(const CppTools& tools, const std::string& architecture,
                                     std::vector<std::string> options) {
  // Not -arch, which would also ask for PTX without the "a" features, and fail on wgmma.
  const std::string compute = absl::StrReplaceAll(architecture, {{"sm_", "compute_"}});
  options.insert(options.end(),
                 {absl::StrCat("-gencode=arch=", compute, ",code=", architecture), "-std=c++20",
                  "-lineinfo", "--expt-relaxed-constexpr", "--extended-lambda",
                  "-Xcompiler=-fPIC,-fvisibility=hidden,-ffunction-sections,-fdata-sections",
                  kAnswersIncludeFolders, absl::StrCat("-I", kLibraryFolder),
                  "-I" + (tools.installation.headers() / "portable").string()});
  if (const std::filesystem::path home = tools.cutlass(); !home.empty()) {
    options.insert(options.end(),
                   {"-isystem", home / "include", "-isystem", home / "tools/util/include"});
  }
  return options;
}

// For each unit. Those of the last end with the link.
absl::StatusOr<std::vector<NvccSteps>> AskForSteps(const CppTools& tools,
                                                   const JailedBuildDir& build_dir,
                                                   const SourceSet& sources,
                                                   const std::vector<std::string>& options) {
  const HostCompiler& host = tools.nvcc->host();
  std::vector<NvccSteps> units(sources.units().size());
  for (size_t number = 0; number < units.size(); ++number) {
    KG_ASSIGN_OR_RETURN(units[number], NvccSteps::Ask(build_dir, tools.toolchain.root / "bin/nvcc",
                                                      host, options, {number}));
    InsertIncludeFolders(sources.include_folders(), units[number].lines);
  }
  KG_RETURN_IF_ERROR(units.back().AddLink(build_dir, host));
  return units;
}

}  // namespace

std::vector<std::filesystem::path> NvccFrontend::ReadableFolders(const Toolchain& toolchain,
                                                                 const Installation& installation) {
  const absl::StatusOr<Nvcc> nvcc = Nvcc::Find(toolchain, installation);
  return nvcc.ok() ? nvcc->Readable() : std::vector<std::filesystem::path>();
}

NvccFrontend::NvccFrontend(std::shared_ptr<const CppTools> tools)
    : CppFrontend({kRoute, "nvcc", {v1::LANGUAGE_CUDA, v1::LANGUAGE_HIP}}, {}, std::move(tools)) {}

bool NvccFrontend::CompilesFor(const ipc::Target& target) const { return !hip::IsAmd(target); }

absl::Status NvccFrontend::CheckInstalled(const ipc::Target& /*target*/) const {
  return tools().nvcc.status();
}

void NvccFrontend::NoteWorkingSteps(size_t count) const {
  if (count > proven_steps_) proven_steps_ = count;
}

absl::Status NvccFrontend::CheckStepWorks(const sandbox::Sandbox& sandbox,
                                          const std::vector<std::string>& options,
                                          size_t step) const {
  const SourceSet control({kControlSource, "control.cu"});
  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                      PrepareForNvcc(sandbox, tools(), control, "", CompilerLimits().compile));
  KG_ASSIGN_OR_RETURN(const auto units, AskForSteps(tools(), build_dir, control, options));
  const NvccSteps& steps = units[0];
  KG_ASSIGN_OR_RETURN(
      const JailedBuildDir::Progress progress,
      build_dir.Run(absl::MakeConstSpan(steps.lines).subspan(0, step + 1), steps.environment));
  NoteWorkingSteps(progress.done);
  if (!progress.finding) return absl::OkStatus();
  return absl::InternalError(Printable(
      absl::StrCat("nvcc does not work here: ", progress.finding->message(), "\n", build_dir.log()),
      2048));
}

absl::StatusOr<AssembledPtx> NvccFrontend::CompileUnit(const sandbox::Sandbox& sandbox,
                                                       const ipc::Target& target,
                                                       const SourceSet& sources,
                                                       const std::vector<std::string>& options,
                                                       const NvccSteps& steps,
                                                       JailedBuildDir& build_dir) const {
  std::optional<BackgroundWork<absl::StatusOr<AssembledPtx>>> assembling;
  const auto assemble = [&] {
    assembling.emplace(sandbox, [&](const sandbox::Sandbox& beside) {
      return AssemblePtx(beside, tools(), target, sources, build_dir.path(), steps.unit);
    });
  };
  KG_ASSIGN_OR_RETURN(JailedBuildDir::Progress progress,
                      steps.Run(build_dir, tools().nvcc->flush_library(), assemble));
  NoteWorkingSteps(progress.done);
  if (!progress.finding) return assembling.value().Take();

  assembling.reset();
  // A broken program fails as it does on a bad source. A control tells which it was.
  if (progress.done >= proven_steps_ || SuggestsHostTrouble(build_dir.log())) {
    KG_RETURN_IF_ERROR(CheckStepWorks(sandbox, options, progress.done));
  }
  progress.finding->set_message(WithShortPaths(tools(), progress.finding->message()));
  return AssembledPtx{std::move(progress.finding), {}, ""};
}

absl::StatusOr<CppProgram> NvccFrontend::Compile(const sandbox::Sandbox& sandbox,
                                                 const ipc::Target& target,
                                                 const FrontendInput& input) const {
  KG_RETURN_IF_ERROR(CheckInstalled(target));
  const std::vector<std::string> options =
      NvccOptions(tools(), target.architecture(), input.options);
  const std::string entry_point =
      NativeEntryPointSource(input.signature.types, input.signature.declaration);
  KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                      PrepareForNvcc(sandbox, tools(), input.sources, entry_point,
                                     LimitsForNvcc(tools().limits.compile)));
  KG_ASSIGN_OR_RETURN(const auto units, AskForSteps(tools(), build_dir, input.sources, options));

  CppProgram program;
  Compilation& compilation = program.compilation;
  compilation.compiler = units[0].compiler;
  std::string ptxas_log;
  for (const NvccSteps& steps : units) {
    KG_ASSIGN_OR_RETURN(AssembledPtx unit,
                        CompileUnit(sandbox, target, input.sources, options, steps, build_dir));
    ptxas_log += unit.log;
    compilation.finding = std::move(unit.finding);
    *compilation.code.add_modules() = std::move(unit.module);
    if (compilation.finding) break;
  }
  if (!compilation.finding) {
    KG_ASSIGN_OR_RETURN(compilation.finding, ReadLauncher(build_dir.path(), program.launcher));
  }
  std::string log = WithShortPaths(tools(), build_dir.log()) + ptxas_log;
  for (const NvccSteps& steps : units) {
    absl::StrReplaceAll({{steps.unit.input(), "kernelgate"}}, &log);
  }
  compilation.diagnostics = Printable(absl::StripAsciiWhitespace(log));
  return program;
}

absl::StatusOr<Recording> NvccFrontend::Record(
    const sandbox::Sandbox& sandbox, const ipc::Target& target, const CppProgram& program,
    const std::vector<ipc::RecordRequest::Call>& calls) const {
  return RecordNatively(sandbox, tools().installation, target, program.launcher,
                        program.compilation.code, calls, tools().limits.record);
}

}  // namespace kernelgate
