// Finds the processes that a test has started, and their children.

#ifndef KERNELGATE_TESTS_SUPPORT_PROCESS_TREE_H_
#define KERNELGATE_TESTS_SUPPORT_PROCESS_TREE_H_

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "tests/support/queue_support.h"

namespace kernelgate {

// The state, the parent and so on, from /proc/PID/stat. Empty if there is no such process.
inline std::vector<std::string> StatOf(const std::string& pid) {
  const std::string stat = ReadFile("/proc/" + pid + "/stat").value_or(")");
  return absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
}

inline bool HasEnded(pid_t pid) {
  const std::vector<std::string> stat = StatOf(absl::StrCat(pid));
  return stat.empty() || stat[0] == "Z";
}

// Zero if there is no such process.
inline absl::Duration UserTimeOf(pid_t pid) {
  constexpr size_t kUserTicks = 11;
  const std::vector<std::string> stat = StatOf(absl::StrCat(pid));
  if (stat.size() <= kUserTicks) return absl::ZeroDuration();
  return absl::Seconds(std::stoll(stat[kUserTicks])) / sysconf(_SC_CLK_TCK);
}

// Waits until `parent` has children whose command lines contain `words`.
inline std::vector<pid_t> ChildrenOf(pid_t parent, const std::string& words) {
  std::vector<pid_t> children;
  Eventually([&] {
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      const std::string name = entry.path().filename();
      pid_t child = 0;
      if (!absl::SimpleAtoi(name, &child)) continue;
      const std::vector<std::string> stat = StatOf(name);
      if (stat.size() < 2 || stat[1] != absl::StrCat(parent)) continue;
      const std::string line = ReadFile(entry.path() / "cmdline").value_or("");
      // A fork server has the command line of its forks.
      if (ReadFile(entry.path() / "comm").value_or("") == "kernelgate-warm\n") continue;
      if (absl::StrContains(line, words) && !absl::StrContains(line, "kernelgate-jail"))
        children.push_back(child);
    }
    return !children.empty();
  });
  return children;
}

inline pid_t ChildOf(pid_t parent, const std::string& words) {
  return ChildrenOf(parent, words)[0];
}

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_PROCESS_TREE_H_
