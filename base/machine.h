// How much of the machine this process may use, in a container too.

#ifndef KERNELGATE_BASE_MACHINE_H_
#define KERNELGATE_BASE_MACHINE_H_

#include <cstdint>
#include <filesystem>

namespace kernelgate {

// Each is the least of what the machine has and of the limits of the process's cgroup and those
// above it. `root` is where /proc and /sys are.
int UsableCpus(const std::filesystem::path& root = "/");
uint64_t UsableMemoryBytes(const std::filesystem::path& root = "/");

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_MACHINE_H_
