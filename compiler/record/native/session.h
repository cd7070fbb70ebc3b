// The state behind the recording runtime, which is the CUDA runtime as a native launcher sees it.
//
// The process records one call of `solve`. A call fails as CallChecks decides, but a bad launch
// ends the process with a message, where CUDA would return a code that is easily ignored.

#ifndef KERNELGATE_COMPILER_RECORD_NATIVE_SESSION_H_
#define KERNELGATE_COMPILER_RECORD_NATIVE_SESSION_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "compiler/record/call_checks.h"
#include "compiler/record/plan_builder.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate::native {

// Module variables get addresses from here up, which like the arena's are never mapped on the host.
inline constexpr uint64_t kVariableAddress = 0x4800'0000'0000;
inline constexpr uint64_t kVariableBytes = uint64_t{1} << 36;

// Holds the process's one recording for as long as it lives, since a launcher may use threads.
class Session {
 public:
  // Before the first Session.
  static void Begin(const ipc::RecordRequest& request);

  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  PlanBuilder* operator->() const;
  CallChecks& checks() const;
  // As in Plan. For the process's end, when it may or may not have a Session.
  static std::string FailedCalls();

  void RegisterKernel(const void* stub, const char* symbol) const;
  void RegisterVariable(const void* shadow, const char* symbol) const;
  // `mask` is as long as the kernel's parameter of that index, and has zeros where it has padding.
  void RegisterMask(const void* stub, unsigned index, std::string mask) const;
  // Gives the parameter as it is if it has no mask.
  std::string WithoutPadding(const void* stub, unsigned index, std::string parameter) const;
  // These two give null for a pointer that was not registered.
  const std::string* KernelAt(const void* stub) const;
  const ipc::Plan::Variable* VariableAt(const void* shadow) const;

 private:
  struct State;
  static State* state_;
  absl::MutexLock lock_;
};

// Each sends the process's one reply. A fault gets the failed calls added to its message.
[[noreturn]] void Finish(const ipc::RecordReply& reply);
[[noreturn]] void Stop(const ipc::Fault& fault);
[[noreturn]] void Refuse(std::string message);
void RefuseUnlessOk(const absl::Status& status);

inline uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

template <typename Pointer = void*>
Pointer ToPointer(uint64_t address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr): never followed.
}

}  // namespace kernelgate::native

#endif  // KERNELGATE_COMPILER_RECORD_NATIVE_SESSION_H_
