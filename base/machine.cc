#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"

namespace kernelgate {
namespace {

// The first number in a file, over the second if there is one. Infinite for "max" or no file.
double LimitIn(const std::filesystem::path& file) {
  const std::vector<std::string> words =
      absl::StrSplit(ReadFile(file).value_or(""), absl::ByAnyChar(" \n"), absl::SkipEmpty());
  double limit = 0;
  double period = 1;
  if (words.empty() || !absl::SimpleAtod(words[0], &limit)) return INFINITY;
  return words.size() > 1 && absl::SimpleAtod(words[1], &period) ? limit / period : limit;
}

double LeastCgroupLimit(const std::filesystem::path& root, const char* name) {
  std::filesystem::path folder = root / "sys/fs/cgroup";
  double least = LimitIn(folder / name);
  const std::string groups = ReadFile(root / "proc/self/cgroup").value_or("");
  for (absl::string_view line : absl::StrSplit(groups, '\n')) {
    if (!absl::ConsumePrefix(&line, "0::/")) continue;
    for (const auto& part : std::filesystem::path(std::string(line))) {
      folder /= part;
      least = std::min(least, LimitIn(folder / name));
    }
  }
  return least;
}

}  // namespace

int UsableCpus(const std::filesystem::path& root) {
  cpu_set_t allowed;
  const double cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  return static_cast<int>(std::ceil(std::min(cpus, LeastCgroupLimit(root, "cpu.max"))));
}

uint64_t UsableMemoryBytes(const std::filesystem::path& root) {
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  // The second is where a container has its limit under version 1 of cgroups.
  return static_cast<uint64_t>(
      std::min({installed, LeastCgroupLimit(root, "memory.max"),
                LimitIn(root / "sys/fs/cgroup/memory/memory.limit_in_bytes")}));
}

}  // namespace kernelgate
