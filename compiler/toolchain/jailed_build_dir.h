// A private folder in which a toolchain's programs work on one submission, each in a jail.
//
// The jail allows no new processes, so a compiler's driver cannot run in it. The driver is instead
// asked, outside the jail and without the submission, which programs it would run.

#ifndef KERNELGATE_COMPILER_TOOLCHAIN_JAILED_BUILD_DIR_H_
#define KERNELGATE_COMPILER_TOOLCHAIN_JAILED_BUILD_DIR_H_

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "base/files.h"
#include "compiler/toolchain/background_work.h"
#include "devices/fault.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

// A program's path, then its arguments.
using CommandLine = std::vector<std::string>;

// The sandbox must outlive it. Not thread-safe.
class JailedBuildDir {
 public:
  // How far some programs got.
  struct Progress {
    size_t done = 0;  // How many worked.
    Finding finding;  // Of the next one, if it failed.
  };

  using Results = std::vector<absl::StatusOr<sandbox::Result>>;
  // Programs that run in the background. They are killed with it.
  struct Started {
    absl::Span<const CommandLine> lines;
    BackgroundWork<Results> work;
  };

  // The programs share the CPU time of `limits`, and each has the other limits to itself.
  static absl::StatusOr<JailedBuildDir> Create(const sandbox::Sandbox& sandbox,
                                               std::vector<std::filesystem::path> readable,
                                               const sandbox::Limits& limits);

  const std::filesystem::path& path() const { return folder_.path(); }
  // What the programs have printed, without repeats.
  const std::string& log() const { return log_; }

  // Makes the folders in `name` too.
  absl::Status Write(const std::filesystem::path& name, absl::string_view contents) const;

  // What a driver prints. It is not jailed, so nothing of a submission may be in `line`.
  absl::StatusOr<std::string> Ask(CommandLine line) const;

  // Options for a GCC or a clang, which leave out of its own search for headers each folder that
  // the jail hides. It would stop at a header there that it cannot open, even in __has_include.
  absl::StatusOr<CommandLine> HeaderSearchOptions(const std::filesystem::path& driver) const;

  // Runs the programs in turn, until one fails or hits a limit, which is a compile error. A program
  // that is itself broken fails too, which only a control can tell apart.
  absl::StatusOr<Progress> Run(absl::Span<const CommandLine> lines,
                               const std::vector<std::string>& environment = {});

  // Runs two such lists at once, of which neither may read what the other writes. The result, the
  // log and the CPU time that is left are as if `second` had followed `first`, whichever ends
  // sooner. So `second` is killed when `first` fails, but never the other way round.
  absl::StatusOr<Progress> RunSideBySide(absl::Span<const CommandLine> first,
                                         absl::Span<const CommandLine> second,
                                         const std::vector<std::string>& environment);

  // Starts such a list beside whatever runs next. Neither may read what the other has yet to write.
  // This folder and the arguments must outlive it.
  std::unique_ptr<Started> Start(absl::Span<const CommandLine> lines,
                                 const std::vector<std::string>& environment) const;
  // Waits for it. The result, the log and the CPU time that is left are as if Run had been called
  // now, however soon it ended.
  absl::StatusOr<Progress> Finish(Started& started);

 private:
  JailedBuildDir(const sandbox::Sandbox& sandbox, TempDir folder,
                 std::vector<std::filesystem::path> readable, const sandbox::Limits& limits);

  // The limit of a program that starts when the others have used `spent`.
  absl::Duration CpuTimeAfter(absl::Duration spent) const;
  // Up to the first program that fails. It touches neither `spent_` nor `log_`, so any thread may
  // call it.
  Results Execute(const sandbox::Sandbox& sandbox, absl::Span<const CommandLine> lines,
                  const std::vector<std::string>& environment, absl::Duration spent) const;
  // Adds the results to `spent_` and `log_`, up to the first that is a failure.
  absl::StatusOr<Progress> Account(absl::Span<const CommandLine> lines, Results results);
  absl::StatusOr<Finding> ExplainFailure(const std::string& name,
                                         const sandbox::Result& result) const;

  const sandbox::Sandbox& sandbox_;
  TempDir folder_;
  std::vector<std::filesystem::path> readable_;
  sandbox::Limits limits_;
  absl::Duration spent_ = absl::ZeroDuration();
  std::string log_;
};

// The words of a line that a driver printed for a shell, with its double quotes undone.
CommandLine SplitCommandLine(absl::string_view line);

// The program on $PATH, unless `name` has a slash. Empty if there is none.
std::filesystem::path FindProgram(const std::string& name);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_TOOLCHAIN_JAILED_BUILD_DIR_H_
