#include "compiler/toolchain/jailed_build_dir.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "compiler/diagnostics/diagnostics.h"
#include "compiler/toolchain/jailed_job.h"
#include "compiler/toolchain/readable_folders.h"

namespace kernelgate {
namespace {

absl::string_view SearchPath() {
  const char* path = std::getenv("PATH");
  return path == nullptr ? "/usr/local/bin:/usr/bin:/bin" : path;
}

}  // namespace

JailedBuildDir::JailedBuildDir(const sandbox::Sandbox& sandbox, TempDir folder,
                               std::vector<std::filesystem::path> readable,
                               const sandbox::Limits& limits)
    : sandbox_(sandbox),
      folder_(std::move(folder)),
      readable_(std::move(readable)),
      limits_(limits) {}

absl::StatusOr<JailedBuildDir> JailedBuildDir::Create(const sandbox::Sandbox& sandbox,
                                                      std::vector<std::filesystem::path> readable,
                                                      const sandbox::Limits& limits) {
  KG_ASSIGN_OR_RETURN(TempDir folder, TempDir::Create());
  return JailedBuildDir(sandbox, std::move(folder), std::move(readable), limits);
}

absl::Status JailedBuildDir::Write(const std::filesystem::path& name,
                                   absl::string_view contents) const {
  std::error_code ignored;  // Writing says what is wrong.
  std::filesystem::create_directories((path() / name).parent_path(), ignored);
  return WriteFile(path() / name, contents);
}

absl::StatusOr<std::string> JailedBuildDir::Ask(CommandLine line) const {
  const std::string program = line[0];
  const sandbox::Limits limits = {.wall_time = limits_.wall_time};
  KG_ASSIGN_OR_RETURN(
      const std::unique_ptr<sandbox::Child> child,
      sandbox::Child::Start(std::move(line),
                            {absl::StrCat("PATH=", SearchPath()), "TMPDIR=" + path().string()},
                            limits));
  const sandbox::Result& result = child->Wait();
  if (!result.succeeded()) return GraderFailure(program, result, limits);
  return result.output;
}

absl::StatusOr<CommandLine> JailedBuildDir::HeaderSearchOptions(
    const std::filesystem::path& driver) const {
  KG_ASSIGN_OR_RETURN(const std::string answer,
                      Ask({driver, "-x", "c++", "-E", "-v", "/dev/null"}));
  const size_t start = answer.find("#include <...> search starts here:\n");
  const size_t end = answer.find("End of search list.", start);
  if (end == answer.npos) {
    return absl::InternalError(driver.string() + " does not say where it looks for headers");
  }
  CommandLine options = {"-nostdinc"};
  const std::string list = answer.substr(start, end - start);
  for (const absl::string_view line : absl::StrSplit(list, '\n')) {
    if (!absl::StartsWith(line, " ")) continue;
    std::error_code error;
    const auto folder = std::filesystem::canonical(std::string(line.substr(1)), error);
    if (!error && FolderThatExposes(readable_, folder)) {
      options.push_back("-idirafter" + folder.string());
    }
  }
  return options;
}

absl::StatusOr<JailedBuildDir::Progress> JailedBuildDir::Run(
    absl::Span<const CommandLine> lines, const std::vector<std::string>& environment) {
  return Account(lines, Execute(sandbox_, lines, environment, spent_));
}

absl::StatusOr<JailedBuildDir::Progress> JailedBuildDir::RunSideBySide(
    absl::Span<const CommandLine> first, absl::Span<const CommandLine> second,
    const std::vector<std::string>& environment) {
  const std::unique_ptr<Started> beside = Start(second, environment);
  KG_ASSIGN_OR_RETURN(Progress progress, Run(first, environment));
  if (progress.finding) return progress;
  KG_ASSIGN_OR_RETURN(progress, Finish(*beside));
  progress.done += first.size();
  return progress;
}

std::unique_ptr<JailedBuildDir::Started> JailedBuildDir::Start(
    absl::Span<const CommandLine> lines, const std::vector<std::string>& environment) const {
  const auto execute = [this, lines, &environment, spent = spent_](const sandbox::Sandbox& beside) {
    return Execute(beside, lines, environment, spent);
  };
  return std::unique_ptr<Started>(new Started{lines, {sandbox_, execute}});
}

absl::StatusOr<JailedBuildDir::Progress> JailedBuildDir::Finish(Started& started) {
  return Account(started.lines, started.work.Take());
}

absl::Duration JailedBuildDir::CpuTimeAfter(absl::Duration spent) const {
  return absl::Ceil(std::max(limits_.cpu_time - spent, absl::Seconds(1)), absl::Seconds(1));
}

JailedBuildDir::Results JailedBuildDir::Execute(const sandbox::Sandbox& sandbox,
                                                absl::Span<const CommandLine> lines,
                                                const std::vector<std::string>& environment,
                                                absl::Duration spent) const {
  sandbox::Command command;
  command.environment = environment;
  command.environment.push_back("TMPDIR=" + path().string());
  command.directory = path();
  command.policy.readable = readable_;
  command.policy.writable = {path()};
  command.limits = limits_;
  Results results;
  for (const CommandLine& line : lines) {
    command.program = line[0];
    command.arguments = {line.begin() + 1, line.end()};
    command.limits.cpu_time = CpuTimeAfter(spent);
    const absl::StatusOr<sandbox::Result>& result = results.emplace_back(sandbox.Run(command));
    if (!result.ok() || !result->succeeded()) break;
    spent += result->cpu_time;
  }
  return results;
}

absl::StatusOr<JailedBuildDir::Progress> JailedBuildDir::Account(
    absl::Span<const CommandLine> lines, Results results) {
  Progress progress;
  for (; progress.done < results.size(); ++progress.done) {
    KG_ASSIGN_OR_RETURN(sandbox::Result result, std::move(results[progress.done]));
    // One that ran beside its predecessors started before it was known what they would leave it.
    if (result.cpu_time > CpuTimeAfter(spent_)) result.ending = sandbox::Ending::kCpuTimeLimit;
    spent_ += result.cpu_time;
    // The host's pass and the device's often say the same.
    if (!absl::StrContains(log_, result.output)) log_ += result.output;
    if (result.succeeded()) continue;
    const std::filesystem::path program = lines[progress.done][0];
    KG_ASSIGN_OR_RETURN(progress.finding, ExplainFailure(program.filename(), result));
    break;
  }
  return progress;
}

absl::StatusOr<Finding> JailedBuildDir::ExplainFailure(const std::string& name,
                                                       const sandbox::Result& result) const {
  // A program may also crash when it cannot write. One that is stopped at its limit for all files
  // may have filled the disk itself.
  if (result.ending == sandbox::Ending::kExited || result.ending == sandbox::Ending::kCrashed) {
    KG_RETURN_IF_ERROR(CheckRoomIn(path()));
  }
  if (IsDueToInput(result)) {
    return MakeFault(v1::VERDICT_COMPILE_ERROR,
                     absl::StrCat("the compiler (", name, ") ", Describe(result, limits_)));
  }
  if (result.ending != sandbox::Ending::kExited) return GraderFailure(name, result, limits_);
  return MakeFault(v1::VERDICT_COMPILE_ERROR, FirstError(result.output));
}

CommandLine SplitCommandLine(absl::string_view line) {
  CommandLine words;
  bool in_word = false;
  bool quoted = false;
  for (size_t i = 0; i < line.size(); ++i) {
    if (!quoted && absl::ascii_isspace(line[i])) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (line[i] == '"') {
      quoted = !quoted;
    } else {
      words.back() += line[line[i] == '\\' && i + 1 < line.size() ? ++i : i];
    }
  }
  return words;
}

std::filesystem::path FindProgram(const std::string& name) {
  if (absl::StrContains(name, '/')) return access(name.c_str(), X_OK) == 0 ? name : "";
  for (const absl::string_view folder : absl::StrSplit(SearchPath(), ':', absl::SkipEmpty())) {
    std::filesystem::path candidate = std::filesystem::path(std::string(folder)) / name;
    if (candidate.is_absolute() && access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

}  // namespace kernelgate
