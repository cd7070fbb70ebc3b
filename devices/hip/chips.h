// The AMD architectures that kernelgate knows, from their data sheets.

#ifndef KERNELGATE_DEVICES_HIP_CHIPS_H_
#define KERNELGATE_DEVICES_HIP_CHIPS_H_

#include <cstdint>
#include <filesystem>

#include "absl/strings/string_view.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::hip {

struct Chip {
  // Null unless it is "gfx90a" or "gfx942".
  static const Chip* Find(absl::string_view architecture);

  // Whether one of the chips is among the driver's `nodes`, which needs no ROCm to tell.
  static bool IsInTopology(const std::filesystem::path& nodes);

  // The typical card, with its attributes under CUDA's numbers.
  ipc::Target Target() const;

  const char* architecture;
  const char* card;
  int first_rocm;  // The major version of the first hipRTC that compiles for it.
  int minor;       // Of the compute capability that HIP reports.
  int compute_units;
  int kilohertz;
  uint64_t memory_bytes;
  int l2_bytes;  // As HIP reports it, which is for one die.
  // Every cache between the compute units and memory.
  uint64_t cache_bytes;
  // Of the fastest card. The clock that HIP reports does not say how many transfers it carries.
  double bytes_per_second;
  // Dense bf16, for each compute unit.
  double operations_per_clock;
};

inline bool IsAmd(const ipc::Target& target) { return target.architecture().starts_with("gfx"); }

}  // namespace kernelgate::hip

#endif  // KERNELGATE_DEVICES_HIP_CHIPS_H_
