// How many file descriptors this process may have, and whether it has any to spare.

#ifndef KERNELGATE_BASE_DESCRIPTORS_H_
#define KERNELGATE_BASE_DESCRIPTORS_H_

#include "absl/status/status.h"

namespace kernelgate {

// The soft limit.
int DescriptorLimit();

// Raises the soft limit, which is often 1,024, to 65,536 or as near as the hard one allows.
void RaiseDescriptorLimit();

// UNAVAILABLE unless enough are free to start a piece of work. It opens some to find out.
absl::Status CheckSpareDescriptors();

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_DESCRIPTORS_H_
