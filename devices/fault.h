// The two levels of result. A Status says whether a step could be carried out; a Finding says
// whether it found anything against the submission.

#ifndef KERNELGATE_DEVICES_FAULT_H_
#define KERNELGATE_DEVICES_FAULT_H_

#include <optional>
#include <string>
#include <utility>

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

using Finding = std::optional<ipc::Fault>;

inline ipc::Fault MakeFault(v1::Verdict verdict, std::string message) {
  ipc::Fault fault;
  fault.set_verdict(verdict);
  fault.set_message(std::move(message));
  return fault;
}

// The fault in a job's reply. Whatever a job says, a fault never carries a passing verdict.
template <typename Reply>
Finding FindingIn(const Reply& reply) {
  if (!reply.has_fault()) return std::nullopt;
  const v1::Verdict verdict = reply.fault().verdict();
  const bool fails = v1::Verdict_IsValid(verdict) && verdict > v1::VERDICT_PASSED;
  return MakeFault(fails ? verdict : v1::VERDICT_RUNTIME_ERROR, reply.fault().message());
}

}  // namespace kernelgate

#endif  // KERNELGATE_DEVICES_FAULT_H_
