// The ways in which an absl::Status passes between threads, written again for ThreadSanitizer.
//
// The system's libraries order these with atomics that the sanitizer cannot see. A suppression
// would have to cover Abseil's strings and times, which kernelgate's own code uses everywhere.

#include "absl/status/status.h"

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

extern "C" {
void AnnotateIgnoreWritesBegin(const char* file, int line);
void AnnotateIgnoreWritesEnd(const char* file, int line);
}

namespace absl {
ABSL_NAMESPACE_BEGIN

// Copies share one message. Whichever goes last frees it, after every use of the others.
// Like its other frees, gRPC's own go unchecked: their owners have counts that cannot be seen.
void Status::UnrefNonInlined(uintptr_t rep) {
  Dl_info caller{};
  const bool by_grpc = dladdr(__builtin_return_address(0), &caller) != 0 &&
                       std::strstr(caller.dli_fname, "/libgrpc.so") != nullptr;
  if (by_grpc) AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  status_internal::StatusRep* shared = RepToPointer(rep);
  if (shared->ref.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
  if (by_grpc) AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

ABSL_NAMESPACE_END
}  // namespace absl

// gRPC puts an error on the heap to hand it to the thread that runs a callback. 0 is no error.
namespace grpc_core::internal {

uintptr_t StatusAllocHeapPtr(absl::Status error) {
  if (error.ok()) return 0;
  auto* parcel = new absl::Status(std::move(error));
  __tsan_release(parcel);
  return reinterpret_cast<uintptr_t>(parcel);
}

static absl::Status* Received(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): gRPC passes it as a number.
  auto* parcel = reinterpret_cast<absl::Status*>(address);
  if (parcel != nullptr) __tsan_acquire(parcel);
  return parcel;
}

absl::Status StatusGetFromHeapPtr(uintptr_t address) {
  return address == 0 ? absl::OkStatus() : *Received(address);
}

void StatusFreeHeapPtr(uintptr_t address) { delete Received(address); }

absl::Status StatusMoveFromHeapPtr(uintptr_t address) {
  absl::Status error = StatusGetFromHeapPtr(address);
  StatusFreeHeapPtr(address);
  return error;
}

}  // namespace grpc_core::internal
