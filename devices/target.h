// Typed access to a target's attributes.

#ifndef KERNELGATE_DEVICES_TARGET_H_
#define KERNELGATE_DEVICES_TARGET_H_

#include <cuda.h>

#include <cstdint>

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// 0 if the target does not have it. The driver's numbers for attributes are also the runtime's.
inline uint64_t Attribute(const ipc::Target& target, CUdevice_attribute attribute) {
  const auto found = target.attributes().find(attribute);
  return found == target.attributes().end() ? 0 : found->second;
}

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_TARGET_H_
