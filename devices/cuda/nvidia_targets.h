// NVIDIA architectures, each described as one typical card, for when there is no card to ask.

#ifndef KERNELGATE_DEVICES_CUDA_NVIDIA_TARGETS_H_
#define KERNELGATE_DEVICES_CUDA_NVIDIA_TARGETS_H_

#include <optional>
#include <string>
#include <vector>

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// Also takes a name with "a" from sm_90 on, and with "f" from sm_100 on.
std::optional<ipc::Target> NvidiaTarget(const std::string& architecture);

// Without those suffixes.
std::vector<std::string> NvidiaArchitectures();

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_CUDA_NVIDIA_TARGETS_H_
