#include "compiler/targets.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/text.h"
#include "devices/cuda/nvidia_targets.h"
#include "devices/hip/chips.h"

namespace kernelgate {

absl::StatusOr<ipc::Target> FindTarget(const std::string& architecture) {
  if (std::optional<ipc::Target> target = NvidiaTarget(architecture)) return *target;
  if (const hip::Chip* chip = hip::Chip::Find(architecture)) return chip->Target();
  return absl::InvalidArgumentError(
      absl::StrCat("there is no target \"", Printable(architecture, 64), "\"; the targets are ",
                   absl::StrJoin(NvidiaArchitectures(), ", "),
                   ", from sm_90a on those with an a, gfx90a and gfx942"));
}

}  // namespace kernelgate
