// Holds kernelgate's declarations of HIP, hipRTC and comgr against their own headers. It has no
// code: a difference stops the build.

#if __has_include(<hip/hip_runtime_api.h>)

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <type_traits>

#include "compiler/frontends/hip/abi.h"
#include "devices/hip/abi.h"

namespace kernelgate::hip {

// Our name for one of HIP's types. Constness is dropped, since versions differ in it.
template <typename T>
struct Translation {
  using Type = T;
};
template <typename T>
using Ours = typename Translation<std::remove_const_t<T>>::Type;
template <typename T>
struct Translation<T*> {
  using Type = Ours<T>*;
};
template <typename Result, typename... Parameters>
struct Translation<Result(Parameters...)> {
  using Type = Ours<Result>(Ours<Parameters>...);
};

#define TYPE(theirs, ours)     \
  template <>                  \
  struct Translation<theirs> { \
    using Type = ours;         \
  };                           \
  static_assert(sizeof(theirs) == sizeof(ours) && alignof(theirs) == alignof(ours))
#define FIELD(theirs, their_field, our_field)                               \
  static_assert(                                                            \
      offsetof(theirs, their_field) == offsetof(Ours<theirs>, our_field) && \
      std::is_same_v<Ours<decltype(theirs::their_field)>, decltype(Ours<theirs>::our_field)>)
#define VALUE(theirs, ours) static_assert(static_cast<Ours<decltype(theirs)>>(theirs) == ours)
#define FUNCTION(result, name, parameters) \
  static_assert(std::is_same_v<Ours<decltype(::name)>, Ours<result parameters>>, #name);

TYPE(hipError_t, Error);
TYPE(hipDeviceAttribute_t, DeviceAttribute);
TYPE(hipMemcpyKind, CopyKind);
TYPE(hipMemAllocationType, AllocationType);
TYPE(hipMemAllocationHandleType, HandleType);
TYPE(hipMemLocationType, LocationType);
TYPE(hipMemAccessFlags, Access);
TYPE(hipMemAllocationGranularity_flags, Granularity);
TYPE(hipMemGenericAllocationHandle_t, Allocation);
TYPE(hipEvent_t, Event);
TYPE(hipFunction_t, Function);
TYPE(hipGraph_t, Graph);
TYPE(hipGraphExec_t, GraphExec);
TYPE(hipModule_t, Module);
TYPE(hipGraphNode_t, Node);
TYPE(hipStream_t, Stream);
TYPE(hipMemLocation, Location);
TYPE(hipMemAllocationProp, AllocationProperties);
TYPE(hipMemAccessDesc, AccessDescription);
TYPE(dim3, Dim3);
TYPE(hipKernelNodeParams, KernelNode);
TYPE(hipMemsetParams, MemsetNode);

VALUE(hipSuccess, Error::kSuccess);
VALUE(hipErrorInvalidValue, Error::kInvalidValue);
VALUE(hipErrorOutOfMemory, Error::kOutOfMemory);
VALUE(hipErrorNotInitialized, Error::kNotInitialized);
VALUE(hipErrorInvalidConfiguration, Error::kInvalidConfiguration);
VALUE(hipErrorNoDevice, Error::kNoDevice);
VALUE(hipErrorInvalidDevice, Error::kInvalidDevice);
VALUE(hipErrorInvalidImage, Error::kInvalidImage);
VALUE(hipErrorInvalidHandle, Error::kInvalidHandle);
VALUE(hipErrorNotFound, Error::kNotFound);
VALUE(hipErrorNotReady, Error::kNotReady);
VALUE(hipErrorIllegalAddress, Error::kIllegalAddress);
VALUE(hipErrorLaunchOutOfResources, Error::kLaunchOutOfResources);
VALUE(hipErrorAssert, Error::kAssert);
VALUE(hipErrorLaunchFailure, Error::kLaunchFailure);
VALUE(hipDeviceAttributeClockRate, DeviceAttribute::kClockRate);
VALUE(hipDeviceAttributeL2CacheSize, DeviceAttribute::kL2CacheSize);
VALUE(hipDeviceAttributeMaxGridDimX, DeviceAttribute::kMaxGridDimX);
VALUE(hipDeviceAttributeMaxGridDimY, DeviceAttribute::kMaxGridDimY);
VALUE(hipDeviceAttributeMaxGridDimZ, DeviceAttribute::kMaxGridDimZ);
VALUE(hipDeviceAttributeMemoryBusWidth, DeviceAttribute::kMemoryBusWidth);
VALUE(hipDeviceAttributeMemoryClockRate, DeviceAttribute::kMemoryClockRate);
VALUE(hipDeviceAttributeMultiprocessorCount, DeviceAttribute::kMultiprocessorCount);
VALUE(hipDeviceAttributeMaxSharedMemoryPerBlock, DeviceAttribute::kMaxSharedMemoryPerBlock);
VALUE(hipMemcpyHostToDevice, CopyKind::kHostToDevice);
VALUE(hipMemcpyDeviceToHost, CopyKind::kDeviceToHost);
VALUE(hipMemcpyDeviceToDevice, CopyKind::kDeviceToDevice);
VALUE(hipMemAllocationTypePinned, AllocationType::kPinned);
VALUE(hipMemHandleTypePosixFileDescriptor, HandleType::kFileDescriptor);
VALUE(hipMemLocationTypeDevice, LocationType::kDevice);
VALUE(hipMemAccessFlagsProtRead, Access::kRead);
VALUE(hipMemAccessFlagsProtReadWrite, Access::kReadWrite);
VALUE(hipMemAllocationGranularityRecommended, Granularity::kRecommended);
static_assert(HIP_VERSION == Version(HIP_VERSION_MAJOR, HIP_VERSION_MINOR) + HIP_VERSION_PATCH);

FIELD(hipMemLocation, type, type);
FIELD(hipMemLocation, id, id);
FIELD(hipMemAccessDesc, location, location);
FIELD(hipMemAccessDesc, flags, access);
FIELD(dim3, x, x);
FIELD(dim3, y, y);
FIELD(dim3, z, z);
FIELD(hipKernelNodeParams, blockDim, block);
FIELD(hipKernelNodeParams, extra, extra);
FIELD(hipKernelNodeParams, func, function);
FIELD(hipKernelNodeParams, gridDim, grid);
FIELD(hipKernelNodeParams, kernelParams, parameters);
FIELD(hipKernelNodeParams, sharedMemBytes, shared_bytes);
FIELD(hipMemsetParams, dst, destination);
FIELD(hipMemsetParams, elementSize, element_bytes);
FIELD(hipMemsetParams, height, height);
FIELD(hipMemsetParams, pitch, pitch);
FIELD(hipMemsetParams, value, value);
FIELD(hipMemsetParams, width, width);

#if HIP_VERSION_MAJOR >= 6
TYPE(hipDeviceProp_t, DeviceProperties);
FIELD(hipDeviceProp_t, name, name);
FIELD(hipDeviceProp_t, totalGlobalMem, memory_bytes);
FIELD(hipDeviceProp_t, gcnArchName, architecture);
FIELD(hipMemAllocationProp, type, type);
FIELD(hipMemAllocationProp, requestedHandleType, handle_type);
FIELD(hipMemAllocationProp, location, location);
FIELD(hipMemAllocationProp, win32HandleMetaData, windows_only);
#else
// ROCm 5 lacks this function and has the two structs in other layouts, so only newer headers check
// them. The device refuses its runtime.
#define hipGetDevicePropertiesR0600 hipGetDeviceProperties
template <>
struct Translation<hipDeviceProp_t> {
  using Type = DeviceProperties;
};
#endif

#define RUNTIME_FUNCTION(name, parameters) FUNCTION(Error, name, parameters)
KG_HIP_FUNCTIONS(RUNTIME_FUNCTION)
FUNCTION(const char*, hipGetErrorName, (Error))

}  // namespace kernelgate::hip

#if __has_include(<hip/hiprtc.h>)
#include <hip/hiprtc.h>
namespace kernelgate::hip {
TYPE(hiprtcResult, RtcResult);
TYPE(hiprtcProgram, RtcProgram);
VALUE(HIPRTC_SUCCESS, RtcResult::kSuccess);
#define RTC_FUNCTION(name, parameters) FUNCTION(RtcResult, name, parameters)
KG_HIPRTC_FUNCTIONS(RTC_FUNCTION)
}  // namespace kernelgate::hip
#endif

#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#elif __has_include(<amd_comgr.h>)
#include <amd_comgr.h>
#endif
#ifdef AMD_COMGR_API
namespace kernelgate::hip {
TYPE(amd_comgr_status_t, ComgrStatus);
TYPE(amd_comgr_data_kind_t, ComgrKind);
TYPE(amd_comgr_data_t, ComgrData);
TYPE(amd_comgr_metadata_node_t, ComgrNode);
FIELD(amd_comgr_data_t, handle, handle);
FIELD(amd_comgr_metadata_node_t, handle, handle);
VALUE(AMD_COMGR_STATUS_SUCCESS, ComgrStatus::kSuccess);
VALUE(AMD_COMGR_DATA_KIND_EXECUTABLE, ComgrKind::kExecutable);
#define COMGR_FUNCTION(name, parameters) FUNCTION(ComgrStatus, name, parameters)
KG_COMGR_FUNCTIONS(COMGR_FUNCTION)
}  // namespace kernelgate::hip
#endif
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#endif
