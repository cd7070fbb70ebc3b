#include "devices/hip/runtime.h"

#include "absl/strings/str_cat.h"
#include "base/shared_library.h"
#include "base/status_macros.h"

namespace kernelgate::hip {

absl::StatusOr<Runtime> Runtime::Open(const std::string& library) {
  KG_ASSIGN_OR_RETURN(const SharedLibrary opened, SharedLibrary::Open(library));
  Runtime runtime;
  KG_RETURN_IF_ERROR(opened.Bind("hipGetErrorName", runtime.hipGetErrorName));
  KG_RETURN_IF_ERROR(opened.Bind("hipRuntimeGetVersion", runtime.hipRuntimeGetVersion));
  KG_RETURN_IF_ERROR(KG_HIP(runtime, hipRuntimeGetVersion, &runtime.version));
  if (runtime.version < Version(6, 3)) {
    return absl::FailedPreconditionError(
        library + " is older than ROCm 6.3, which is needed to share memory with a runner");
  }
  absl::Status status;
#define KG_BIND(function, parameters) status.Update(opened.Bind(#function, runtime.function));
  KG_HIP_FUNCTIONS(KG_BIND)
#undef KG_BIND
  if (!status.ok()) return absl::FailedPreconditionError(status.message());

  const Error started = runtime.hipInit(0);
  int count = 0;
  if (runtime.hipGetDeviceCount(&count) == Error::kNoDevice) {
    return absl::UnavailableError(kNoGpu);
  }
  KG_RETURN_IF_ERROR(runtime.Check("hipInit", started));
  return runtime;
}

absl::Status Runtime::Check(const char* function, Error result) const {
  if (result == Error::kSuccess) return absl::OkStatus();
  const absl::string_view name = absl::NullSafeStringView(hipGetErrorName(result));
  switch (result) {
    case Error::kIllegalAddress:
      return absl::AbortedError(
          absl::StrCat(name, ": a kernel went out of bounds, or wrote to an input"));
    case Error::kAssert:
    case Error::kLaunchFailure:
      return absl::AbortedError(absl::StrCat(name, ": a kernel faulted"));
    case Error::kInvalidValue:
    case Error::kInvalidConfiguration:
    case Error::kNotFound:
    case Error::kLaunchOutOfResources:
      return absl::InvalidArgumentError(absl::StrCat(function, ": ", name));
    default:
      return absl::InternalError(absl::StrCat(function, ": ", name));
  }
}

absl::StatusOr<std::string> Runtime::BusId() const {
  char id[64] = {};
  KG_RETURN_IF_ERROR(KG_HIP(*this, hipDeviceGetPCIBusId, id, sizeof id - 1, 0));
  return std::string(id);
}

}  // namespace kernelgate::hip
