#include "clients/cli/check/repository.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/status_macros.h"

namespace kernelgate::cli {

absl::StatusOr<std::string> Repository::Git(std::vector<std::string> words,
                                            size_t max_bytes) const {
  const std::string command = words[0];
  words.insert(words.begin(), {"git", "--literal-pathspecs", "-C", folder_});
  std::vector<char*> argv(words.size() + 1, nullptr);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  KG_ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  const std::filesystem::path out = scratch.path() / "out";
  const std::filesystem::path err = scratch.path() / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, "git", &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return absl::InvalidArgumentError(absl::StrCat("cannot run git: ", std::strerror(error)));
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  if (status == 0) return ReadFile(out, max_bytes);
  const std::string said(absl::StripAsciiWhitespace(ReadFile(err, 500).value_or("")));
  return absl::InvalidArgumentError(
      absl::StrCat("git ", command, ": ", said.empty() ? "found none" : said));
}

std::string Repository::Prefix() const {
  return std::string(absl::StripSuffix(Git({"rev-parse", "--show-prefix"}).value_or(""), "\n"));
}

absl::StatusOr<std::string> Repository::MergeBase(const std::string& ref) const {
  const absl::StatusOr<std::string> commit = Git({"merge-base", "--end-of-options", ref, "HEAD"});
  if (commit.ok()) return std::string(absl::StripAsciiWhitespace(*commit));
  return absl::InvalidArgumentError(absl::StrCat(
      "cannot find where HEAD left \"", ref, "\" (", commit.status().message(),
      "). A shallow clone may lack it: fetch the history, with `fetch-depth: 0` on GitHub"));
}

absl::StatusOr<std::optional<std::string>> Repository::Read(const std::string& commit,
                                                            const std::string& path,
                                                            size_t max_bytes) const {
  KG_ASSIGN_OR_RETURN(const std::string listed, Git({"ls-tree", "-z", commit, "--", path}));
  // MODE TYPE OBJECT, a tab, and the path.
  const std::vector<std::string> parts = absl::StrSplit(listed, absl::ByAnyChar(" \t"));
  if (parts.size() < 3 || !parts[0].starts_with("100")) return std::nullopt;
  return Git({"cat-file", "blob", parts[2]}, max_bytes);
}

}  // namespace kernelgate::cli
