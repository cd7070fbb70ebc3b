// A private folder in which a toolchain's programs work on one submission, each jailed in turn.
//
// The jail allows no new processes, so a compiler's driver cannot run in it. The driver is instead
// asked, outside the jail and without the submission, which programs it would run.

#ifndef KERNELGATE_COMPILER_TOOLCHAIN_JAILED_BUILD_DIR_H_
#define KERNELGATE_COMPILER_TOOLCHAIN_JAILED_BUILD_DIR_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "devices/fault.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

// A program's path, then its arguments.
using CommandLine = std::vector<std::string>;

// The sandbox must outlive it. Not thread-safe.
class JailedBuildDir {
 public:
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

  // A compile error if the program fails or hits a limit. A program that is itself broken fails
  // too, which only a control can tell apart.
  absl::StatusOr<Finding> Run(const CommandLine& line, std::vector<std::string> environment = {});

 private:
  JailedBuildDir(const sandbox::Sandbox& sandbox, TempDir folder,
                 std::vector<std::filesystem::path> readable, const sandbox::Limits& limits);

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
