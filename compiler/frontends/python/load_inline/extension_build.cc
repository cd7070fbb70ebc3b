#include "compiler/frontends/python/load_inline/extension_build.h"

#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/frontends/cpp/answer_files.h"
#include "compiler/frontends/nvcc/nvcc_build.h"
#include "compiler/frontends/nvcc/nvcc_steps.h"
#include "compiler/source/library_headers.h"
#include "compiler/toolchain/background_work.h"

namespace kernelgate::python {
namespace {

std::string HostFileOf(size_t number, const char* ending) {
  return absl::StrCat("__kg_host", number, ending);
}

// PyTorch gives these to nvcc.
constexpr char kMacrosForCuda[] = R"(
#define __CUDA_NO_HALF_OPERATORS__ 1
#define __CUDA_NO_HALF_CONVERSIONS__ 1
#define __CUDA_NO_BFLOAT16_CONVERSIONS__ 1
#define __CUDA_NO_HALF2_OPERATORS__ 1
)";

// As GCC names it in messages.
std::filesystem::path Resolved(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(folder, ignored);
}

class ExtensionBuild {
 public:
  ExtensionBuild(const ToolContext& context, const Extension& extension, TorchHeader header)
      : context_(context),
        tools_(context.tools),
        extension_(extension),
        is_real_(header == TorchHeader::kReal),
        torch_(Resolved(context.python.packages.at("PyTorch").folder)),
        own_(Resolved(tools_.installation.headers() / "kernelgate/pytorch")) {}

  absl::StatusOr<CppProgram> Run() const {
    std::vector<std::filesystem::path> readable = tools_.nvcc->Readable();
    readable.insert(readable.end(), {torch_ / "include", torch_ / "lib"});
    if (is_real_) readable.push_back(context_.python.headers);
    KG_ASSIGN_OR_RETURN(JailedBuildDir build_dir,
                        JailedBuildDir::Create(context_.sandbox, std::move(readable),
                                               LimitsForNvcc(tools_.limits.compile)));
    KG_RETURN_IF_ERROR(WriteSources(build_dir));
    CppProgram program;
    Compilation& compilation = program.compilation;
    std::string ptxas_log;
    KG_ASSIGN_OR_RETURN(compilation.finding, RunCompilers(build_dir, compilation.code, ptxas_log));
    compilation.diagnostics =
        Printable(absl::StripAsciiWhitespace(Shortened(build_dir.log() + ptxas_log)));
    if (compilation.finding) {
      compilation.finding->set_message(Shortened(compilation.finding->message()));
    } else {
      KG_ASSIGN_OR_RETURN(compilation.finding, ReadLauncher(build_dir.path(), program.launcher));
    }
    return program;
  }

 private:
  absl::Status WriteSources(const JailedBuildDir& build_dir) const {
    // The sources may include them, and GCC quotes them.
    const SourceSet& answer = context_.input.sources;
    KG_RETURN_IF_ERROR(WriteAnswerFiles(answer, build_dir));
    const std::string common =
        absl::StrCat("#define TORCH_EXTENSION_NAME ", extension_.name,
                     "\n#define TORCH_API_INCLUDE_EXTENSION_H 1\n", answer.Macros());
    for (size_t number = 0; number < extension_.cpp.size(); ++number) {
      KG_RETURN_IF_ERROR(build_dir.Write(
          HostFileOf(number, ".host"),
          absl::StrCat(common, extension_.cpp_flags.macros, extension_.cpp[number], "\n\n")));
    }
    const std::filesystem::path headers = tools_.installation.headers();
    for (size_t number = 0; number < extension_.cuda.size(); ++number) {
      KG_RETURN_IF_ERROR(
          build_dir.Write(NvccUnit{number}.input(),
                          absl::StrCat(common, kMacrosForCuda, extension_.cuda_flags.macros,
                                       extension_.cuda[number], "\n\n")));
      KG_RETURN_IF_ERROR(WriteRegistration(build_dir, {number}, headers));
    }
    const SourceSet both({extension_.AllText(answer), ""});
    for (const auto& [name, text] : LibraryHeaders(both, headers)) {
      if (IsTorchHeader(name)) continue;
      KG_RETURN_IF_ERROR(build_dir.Write(std::filesystem::path(kLibraryFolder) / name, text));
    }
    return absl::OkStatus();
  }

  // For both compilers.
  std::vector<std::string> Includes() const {
    std::vector<std::filesystem::path> folders = {torch_ / "include",
                                                  torch_ / "include/torch/csrc/api/include"};
    folders.insert(folders.begin(), is_real_ ? context_.python.headers : own_ / "small");
    if (const std::filesystem::path home = tools_.cutlass(); !home.empty()) {
      folders.insert(folders.end(), {home / "include", home / "tools/util/include"});
    }
    std::vector<std::string> options = {kAnswersIncludeFolders, absl::StrCat("-I", kLibraryFolder),
                                        "-I" + (own_ / "libraries").string()};
    for (const auto& folder : folders) options.insert(options.end(), {"-isystem", folder});
    return options;
  }

  absl::StatusOr<NvccSteps> CudaSteps(const JailedBuildDir& build_dir, NvccUnit unit) const {
    const std::string& architecture = context_.target.architecture();
    const std::string compute = absl::StrReplaceAll(architecture, {{"sm_", "compute_"}});
    const ExtensionFlags& flags = extension_.cuda_flags;
    std::vector<std::string> options = Includes();
    options.insert(options.end(), flags.nvcc.begin(), flags.nvcc.end());
    options.insert(options.end(), {absl::StrCat("-gencode=arch=", compute, ",code=", architecture),
                                   flags.standard, "-lineinfo", "--expt-relaxed-constexpr",
                                   "-Xcompiler=-fPIC,-fvisibility=hidden"});
    KG_ASSIGN_OR_RETURN(NvccSteps steps,
                        NvccSteps::Ask(build_dir, tools_.toolchain.root / "bin/nvcc",
                                       tools_.nvcc->host(), options, unit));
    InsertIncludeFolders(extension_.include_folders, steps.lines);
    return steps;
  }

  absl::StatusOr<std::vector<CommandLine>> CppSteps(const JailedBuildDir& build_dir) const {
    std::vector<std::string> options = Includes();
    options.insert(options.end(), {"-isystem", tools_.toolchain.include, "-isystem",
                                   tools_.toolchain.include / "cccl", extension_.cpp_flags.standard,
                                   "-fPIC", "-fvisibility=hidden", "-x", "c++", "-c"});
    const HostCompiler& host = tools_.nvcc->host();
    KG_ASSIGN_OR_RETURN(const CommandLine search, build_dir.HeaderSearchOptions(host.driver));
    options.insert(options.end(), search.begin(), search.end());
    std::vector<CommandLine> lines;
    for (size_t number = 0; number < extension_.cpp.size(); ++number) {
      std::vector<std::string> arguments = options;
      arguments.insert(arguments.end(),
                       {HostFileOf(number, ".host"), "-o", HostFileOf(number, ".o")});
      KG_ASSIGN_OR_RETURN(const auto more, host.Expand(build_dir, arguments));
      lines.insert(lines.end(), more.begin(), more.end());
    }
    InsertIncludeFolders(extension_.include_folders, lines);
    return lines;
  }

  // Python has loaded these libraries already, so they need no path when it loads this one.
  absl::StatusOr<std::vector<CommandLine>> LinkSteps(const JailedBuildDir& build_dir) const {
    std::vector<std::string> inputs = {"-Wl,--no-as-needed", "-L" + (torch_ / "lib").string(),
                                       "-lc10", "-lc10_cuda"};
    for (size_t number = 0; number < extension_.cpp.size(); ++number) {
      inputs.push_back(HostFileOf(number, ".o"));
    }
    for (size_t number = 0; number < extension_.cuda.size(); ++number) {
      inputs.push_back(NvccUnit{number}.object());
    }
    if (is_real_) inputs.insert(inputs.end(), {"-ltorch_cpu", "-ltorch_cuda", "-ltorch_python"});
    return tools_.nvcc->host().Link(build_dir, inputs, kNvccLauncher);
  }

  // The finding is that of any step.
  absl::StatusOr<Finding> RunCompilers(JailedBuildDir& build_dir, ipc::Code& code,
                                       std::string& ptxas_log) const {
    KG_ASSIGN_OR_RETURN(std::vector<CommandLine> cpp, CppSteps(build_dir));
    KG_ASSIGN_OR_RETURN(const std::vector<CommandLine> link, LinkSteps(build_dir));
    std::vector<NvccSteps> units(extension_.cuda.size());
    for (size_t number = 0; number < units.size(); ++number) {
      KG_ASSIGN_OR_RETURN(units[number], CudaSteps(build_dir, {number}));
    }
    JailedBuildDir::Progress progress;
    for (const NvccSteps& cuda : units) {
      KG_ASSIGN_OR_RETURN(progress,
                          build_dir.RunSideBySide(cuda.Pass(0), cuda.Pass(1), cuda.environment));
      if (progress.finding) return progress.finding;
      BackgroundWork<absl::StatusOr<AssembledPtx>> assembling(
          context_.sandbox, [&](const sandbox::Sandbox& beside) {
            return AssemblePtx(beside, tools_, context_.target, context_.input.sources,
                               build_dir.path(), cuda.unit, extension_.cuda_flags.ptxas);
          });
      // The C++ is compiled beside the first unit's host code.
      KG_ASSIGN_OR_RETURN(progress,
                          build_dir.RunSideBySide(cpp, cuda.AfterPasses(), cuda.environment));
      cpp.clear();
      if (progress.finding) return progress.finding;
      KG_ASSIGN_OR_RETURN(AssembledPtx assembled, assembling.Take());
      ptxas_log += assembled.log;
      if (assembled.finding) return assembled.finding;
      *code.add_modules() = std::move(assembled.module);
    }
    cpp.insert(cpp.end(), link.begin(), link.end());
    KG_ASSIGN_OR_RETURN(progress, build_dir.Run(cpp));
    return progress.finding;
  }

  // Names PyTorch's headers as a source includes them.
  std::string Shortened(const std::string& text) const {
    return absl::StrReplaceAll(WithShortPaths(tools_, text), {{(torch_ / "include/").string(), ""},
                                                              {(own_ / "small/").string(), ""}});
  }

  const ToolContext& context_;
  const CppTools& tools_;
  const Extension& extension_;
  const bool is_real_;
  const std::filesystem::path torch_;
  const std::filesystem::path own_;
};

}  // namespace

std::string Extension::AllText(const SourceSet& answer) const {
  std::string text = absl::StrCat(absl::StrJoin(cpp, "\n"), "\n", absl::StrJoin(cuda, "\n"), "\n");
  for (const Source& file : answer.others()) absl::StrAppend(&text, file.text, "\n");
  return text;
}

absl::StatusOr<CppProgram> CompileExtension(const ToolContext& context, const Extension& extension,
                                            TorchHeader header) {
  return ExtensionBuild(context, extension, header).Run();
}

}  // namespace kernelgate::python
