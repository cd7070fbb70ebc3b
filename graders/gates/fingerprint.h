// Recognises a kernel that is sent again.

#ifndef KERNELGATE_GRADERS_GATES_FINGERPRINT_H_
#define KERNELGATE_GRADERS_GATES_FINGERPRINT_H_

#include <string>

#include "absl/types/span.h"
#include "graders/gates/trial_gates.h"

namespace kernelgate {

// A hash of the machine code and of the jobs' plans, without names or line numbers.
std::string Fingerprint(const ipc::Code& code, absl::Span<const Job> jobs);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_GATES_FINGERPRINT_H_
