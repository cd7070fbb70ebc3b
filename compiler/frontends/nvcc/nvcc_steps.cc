#include "compiler/frontends/nvcc/nvcc_steps.h"

#include <unistd.h>

#include <map>
#include <memory>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "compiler/frontends/cpp/answer_files.h"

namespace kernelgate {
namespace {

// In the form of nvcc's own.
constexpr char kModuleId[] = "_00000000_10_entry_cuda_solve";

// A link to the library, since LD_PRELOAD cannot name a path with a space in it.
constexpr char kFlushLink[] = "__kg_flush.so";

// What follows `prefix` in the first word that has it.
absl::string_view ValueAfter(const CommandLine& line, absl::string_view prefix) {
  for (absl::string_view word : line) {
    if (absl::ConsumePrefix(&word, prefix)) return word;
  }
  return "";
}

}  // namespace

void InsertIncludeFolders(const std::vector<std::string>& folders,
                          std::vector<CommandLine>& lines) {
  const std::vector<std::string> options = IncludeOptions(folders);
  // GCC's driver gives the option as two words.
  const CommandLine mark = {"-I", std::string(absl::StripPrefix(kAnswersIncludeFolders, "-I"))};
  for (CommandLine& line : lines) {
    const auto at = absl::c_search(line, mark);
    if (at != line.end()) line.insert(line.erase(at, at + 2), options.begin(), options.end());
  }
}

absl::Status WriteRegistration(const JailedBuildDir& build_dir, NvccUnit unit,
                               const std::filesystem::path& headers) {
  return build_dir.Write(unit.Named(".fatbin.c"),
                         absl::StrCat("#define __KG_UNIT ", unit.number, "\n",
                                      IncludeLine(headers / "kernelgate/nvcc_registration.h")));
}

bool HasAllStubs(absl::string_view text) {
  // Its spacing differs from one file to another.
  text = absl::StripTrailingAsciiWhitespace(text);
  return absl::ConsumeSuffix(&text, "}") &&
         absl::EndsWith(absl::StripTrailingAsciiWhitespace(text),
                        "__cudaRegisterBinary(__nv_cudaEntityRegisterCallback);");
}

bool HasSameStubs(absl::string_view early, absl::string_view whole) {
  return absl::ConsumePrefix(&whole, early) &&
         absl::StripAsciiWhitespace(whole) == "#pragma GCC diagnostic pop";
}

absl::StatusOr<NvccSteps> NvccSteps::Ask(const JailedBuildDir& build_dir,
                                         const std::filesystem::path& nvcc,
                                         const HostCompiler& host,
                                         const std::vector<std::string>& options, NvccUnit unit) {
  CommandLine question = {nvcc, "--dryrun", "--keep",     "-ccbin", host.driver,  "-x",
                          "cu", "-c",       unit.input(), "-o",     unit.object()};
  question.insert(question.end(), options.begin(), options.end());
  KG_ASSIGN_OR_RETURN(const std::string answer, build_dir.Ask(std::move(question)));

  KG_ASSIGN_OR_RETURN(const CommandLine search, build_dir.HeaderSearchOptions(host.driver));
  NvccSteps steps;
  steps.unit = unit;
  std::map<std::string, std::string> variables;  // By "$NAME".
  int gcc_version = 0;                           // 120200
  for (absl::string_view text : absl::StrSplit(answer, '\n')) {
    if (!absl::ConsumePrefix(&text, "#$ ")) continue;
    if (const size_t end = text.find_first_of("= \""); end != text.npos && text[end] == '=') {
      variables[absl::StrCat("$", text.substr(0, end))] = std::string(text.substr(end + 1));
      continue;
    }
    CommandLine line = SplitCommandLine(text);
    if (line.empty()) continue;
    const std::string name = std::filesystem::path(line[0]).filename();
    if (name == host.driver.filename()) {
      if (steps.compiler.empty()) {
        steps.compiler = absl::StrCat("nvcc ", ValueAfter(line, "-D__CUDACC_VER_MAJOR__="), ".",
                                      ValueAfter(line, "-D__CUDACC_VER_MINOR__="));
      }
      // What a launcher leaves unset must not make its plans differ from run to run.
      if (gcc_version >= 120000 && absl::c_linear_search(line, "-c")) {
        line.emplace_back("-ftrivial-auto-var-init=zero");
      }
      line.insert(line.end(), search.begin(), search.end());
      KG_ASSIGN_OR_RETURN(const auto lines, host.Expand(build_dir, {line.begin() + 1, line.end()}));
      steps.lines.insert(steps.lines.end(), lines.begin(), lines.end());
    } else if (name != "ptxas" && name != "fatbinary" && name != "rm") {
      if (int version = 0; absl::SimpleAtoi(ValueAfter(line, "--gnu_version="), &version)) {
        gcc_version = version;
      }
      line[0] = nvcc.parent_path() / absl::StrReplaceAll(line[0], variables);
      std::erase(line, "--gen_module_id_file");
      steps.lines.push_back(std::move(line));
      if (name == "cudafe++" || name == "cicc") steps.pass_ends.push_back(steps.lines.size());
    }
  }
  if (steps.compiler.empty() || steps.pass_ends.size() != 2) {
    return absl::InternalError(nvcc.string() + " lists no steps, or not those of two passes");
  }
  KG_RETURN_IF_ERROR(
      build_dir.Write(unit.Named(".module_id"),
                      absl::StrCat(kModuleId, unit.number == 0 ? "" : absl::StrCat(unit.number))));
  steps.environment = {"NVVMIR_LIBRARY_DIR=" + variables["$NVVMIR_LIBRARY_DIR"]};
  return steps;
}

absl::Status NvccSteps::AddLink(const JailedBuildDir& build_dir, const HostCompiler& host) {
  std::vector<std::string> objects;
  for (size_t number = 0; number <= unit.number; ++number) {
    objects.push_back(NvccUnit{number}.object());
  }
  KG_ASSIGN_OR_RETURN(const auto link, host.Link(build_dir, objects, kNvccLauncher));
  lines.insert(lines.end(), link.begin(), link.end());
  return absl::OkStatus();
}

absl::Span<const CommandLine> NvccSteps::Pass(size_t index) const {
  return absl::MakeConstSpan(lines).first(pass_ends[index]).subspan(index == 0 ? 0 : pass_ends[0]);
}

absl::Span<const CommandLine> NvccSteps::AfterPasses() const {
  return absl::MakeConstSpan(lines).subspan(pass_ends[1]);
}

absl::StatusOr<JailedBuildDir::Progress> NvccSteps::Run(JailedBuildDir& build_dir,
                                                        const std::filesystem::path& flush_library,
                                                        const std::function<void()>& on_ptx) const {
  if (unit.number == 0 &&
      symlink(flush_library.c_str(), (build_dir.path() / kFlushLink).c_str()) != 0) {
    return SystemError("symlink");
  }
  std::vector<std::string> flushing = environment;
  flushing.push_back(absl::StrCat("LD_PRELOAD=./", kFlushLink));
  const auto device = build_dir.Start(Pass(1), flushing);
  KG_ASSIGN_OR_RETURN(JailedBuildDir::Progress progress, build_dir.Run(Pass(0), environment));
  if (progress.finding) return progress;

  // All that the host compiler needs of the device's pass is the stubs.
  const auto read_stubs = [&] { return ReadFile(build_dir.path() / unit.stubs()).value_or(""); };
  std::unique_ptr<JailedBuildDir::Started> host;
  std::string early;
  while (host == nullptr && !device->work.EndsWithin(absl::Milliseconds(20))) {
    early = read_stubs();
    if (HasAllStubs(early)) host = build_dir.Start(AfterPasses(), environment);
  }
  KG_ASSIGN_OR_RETURN(progress, build_dir.Finish(*device));
  progress.done += pass_ends[0];
  if (progress.finding) return progress;
  on_ptx();

  if (host != nullptr && !HasSameStubs(early, read_stubs())) host.reset();
  if (host == nullptr) host = build_dir.Start(AfterPasses(), environment);
  KG_ASSIGN_OR_RETURN(progress, build_dir.Finish(*host));
  progress.done += pass_ends[1];
  return progress;
}

}  // namespace kernelgate
