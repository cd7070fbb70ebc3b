// The CUDA runtime as a launcher sees it. Each call forwards to a hook that the recorder answers.
//
// NVRTC already declares many of these names, for device code and with other defaults, so macros
// redirect them to the definitions here. A call fails where CUDA's would, as the recorder's checks
// decide. A launch never does: the recorder halts at a bad one.

#pragma once

extern "C" {
cudaError_t __kg_last_error(int clear);
const char* __kg_error_text(cudaError_t error, int name);
cudaError_t __kg_null_result();
cudaError_t __kg_check_device(int device);
cudaError_t __kg_check_device_attribute(int attribute, int device);
cudaError_t __kg_check_kernel(const void* kernel);
cudaError_t __kg_check_block_size(int threads);
cudaError_t __kg_check_allocation(size_t bytes);
cudaError_t __kg_check_host_allocation(size_t bytes);
cudaError_t __kg_check_free(const void* address);
cudaError_t __kg_check_stream_flags(unsigned flags);
cudaError_t __kg_check_event_flags(unsigned flags);
cudaError_t __kg_check_handle(const void* handle);
void* __kg_allocate(size_t bytes);
cudaError_t __kg_memset(void* address, int value, size_t bytes, cudaStream_t stream);
cudaError_t __kg_copy(void* to, const void* from, size_t bytes, int kind, cudaStream_t stream);
cudaError_t __kg_variable(const void* symbol, size_t offset, size_t bytes);
cudaStream_t __kg_create_stream(int blocking);
cudaEvent_t __kg_create_event();
void __kg_record_event(cudaEvent_t event, cudaStream_t stream);
void __kg_wait_for_event(cudaStream_t stream, cudaEvent_t event);
void __kg_synchronize_stream(cudaStream_t stream);
void __kg_synchronize_event(cudaEvent_t event);
void __kg_synchronize_device();
size_t __kg_describe_device(char* name);
int __kg_device_attribute(int attribute);
int __kg_function_attribute(const void* kernel, int attribute);
cudaError_t __kg_set_function_attribute(const void* kernel, int attribute, int value);
int __kg_occupancy(const void* kernel, int threads, size_t shared_bytes);
void __kg_set_launch_attributes(int cooperative, dim3 cluster, int dependent);
uint64_t __kg_parameter_offset(const void* kernel, int index);
}

namespace __kg {

// Its arguments are evaluated for their effects.
template <typename... Ignored>
cudaError_t Succeed(const Ignored&...) {
  return cudaSuccess;
}

// Errors.

#define KG_TRY(call) \
  if (const cudaError_t error = call) return error

inline cudaError_t CheckResult(const void* pointer) {
  return pointer == nullptr ? __kg_null_result() : cudaSuccess;
}
inline cudaError_t GetLastError() { return __kg_last_error(1); }
inline cudaError_t PeekAtLastError() { return __kg_last_error(0); }
inline const char* GetErrorName(cudaError_t error) { return __kg_error_text(error, 1); }
inline const char* GetErrorString(cudaError_t error) { return __kg_error_text(error, 0); }

// Memory.

template <typename T>
cudaError_t Malloc(T** pointer, size_t bytes, cudaStream_t = 0) {
  KG_TRY(CheckResult(pointer));
  *pointer = nullptr;
  KG_TRY(__kg_check_allocation(bytes));
  return Succeed(*pointer = static_cast<T*>(__kg_allocate(bytes)));
}
template <typename T>
cudaError_t MallocHost(T** pointer, size_t bytes, unsigned = 0) {
  KG_TRY(CheckResult(pointer));
  *pointer = nullptr;
  KG_TRY(__kg_check_host_allocation(bytes));
  return Succeed(*pointer = static_cast<T*>(malloc(bytes)));
}
inline cudaError_t MemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream = 0) {
  return __kg_memset(address, value, bytes, stream);
}
inline cudaError_t MemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                               cudaStream_t stream = 0) {
  return __kg_copy(to, from, bytes, kind, stream);
}
inline cudaError_t Memcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  KG_TRY(__kg_copy(to, from, bytes, kind, 0));
  __kg_synchronize_stream(0);
  return cudaSuccess;
}

// A symbol is a variable, or as in CUDA's C functions a variable's address.
template <typename T>
char* SymbolAddress(const T& symbol) {
  if constexpr (Same<T, const void*>::value) {
    return (char*)symbol;
  } else {
    return (char*)&symbol;
  }
}
template <typename T>
cudaError_t GetSymbolAddress(void** pointer, const T& symbol) {
  KG_TRY(CheckResult(pointer));
  KG_TRY(__kg_variable(SymbolAddress(symbol), 0, 0));
  return Succeed(*pointer = SymbolAddress(symbol));
}
template <typename T>
cudaError_t MemcpyToSymbolAsync(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                cudaMemcpyKind kind = cudaMemcpyDefault, cudaStream_t stream = 0) {
  KG_TRY(__kg_variable(SymbolAddress(symbol), offset, bytes));
  return MemcpyAsync(SymbolAddress(symbol) + offset, from, bytes, kind, stream);
}
template <typename T>
cudaError_t MemcpyToSymbol(const T& symbol, const void* from, size_t bytes, size_t offset = 0,
                           cudaMemcpyKind kind = cudaMemcpyDefault) {
  KG_TRY(__kg_variable(SymbolAddress(symbol), offset, bytes));
  return Memcpy(SymbolAddress(symbol) + offset, from, bytes, kind);
}
template <typename T>
cudaError_t MemcpyFromSymbol(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                             cudaMemcpyKind kind = cudaMemcpyDefault) {
  KG_TRY(__kg_variable(SymbolAddress(symbol), offset, bytes));
  return Memcpy(to, SymbolAddress(symbol) + offset, bytes, kind);
}

// Streams and events.

inline cudaError_t StreamCreate(cudaStream_t* stream, unsigned flags = 0, int /*priority*/ = 0) {
  KG_TRY(CheckResult(stream));
  KG_TRY(__kg_check_stream_flags(flags));
  return Succeed(*stream = __kg_create_stream((flags & cudaStreamNonBlocking) == 0));
}
inline cudaError_t EventCreate(cudaEvent_t* event, unsigned flags = 0) {
  KG_TRY(CheckResult(event));
  KG_TRY(__kg_check_event_flags(flags));
  return Succeed(*event = __kg_create_event());
}
inline cudaError_t Destroy(const void* handle) { return __kg_check_handle(handle); }
inline cudaError_t EventRecord(cudaEvent_t event, cudaStream_t stream = 0, unsigned = 0) {
  KG_TRY(__kg_check_handle(event));
  __kg_record_event(event, stream);
  return cudaSuccess;
}
inline cudaError_t StreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned = 0) {
  KG_TRY(__kg_check_handle(event));
  __kg_wait_for_event(stream, event);
  return cudaSuccess;
}
inline cudaError_t StreamSynchronize(cudaStream_t stream) {
  __kg_synchronize_stream(stream);
  return cudaSuccess;
}
inline cudaError_t EventSynchronize(cudaEvent_t event) {
  KG_TRY(__kg_check_handle(event));
  __kg_synchronize_event(event);
  return cudaSuccess;
}
inline cudaError_t DeviceSynchronize() {
  __kg_synchronize_device();
  return cudaSuccess;
}
inline cudaError_t FreeAsync(void* address, cudaStream_t) { return __kg_check_free(address); }
inline cudaError_t Free(void* address) {
  KG_TRY(__kg_check_free(address));
  return address == nullptr ? cudaSuccess : DeviceSynchronize();
}

// The device.

inline cudaError_t GetDevice(int* device) {
  KG_TRY(CheckResult(device));
  return Succeed(*device = 0);
}
inline cudaError_t SetDevice(int device) { return __kg_check_device(device); }
inline cudaError_t GetDeviceCount(int* count) {
  KG_TRY(CheckResult(count));
  return Succeed(*count = 1);
}
inline cudaError_t DeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  KG_TRY(CheckResult(value));
  KG_TRY(__kg_check_device_attribute(attribute, device));
  return Succeed(*value = __kg_device_attribute(attribute));
}
inline cudaError_t GetDeviceProperties(cudaDeviceProp* p, int device) {
  KG_TRY(CheckResult(p));
  KG_TRY(__kg_check_device(device));
  memset(p, 0, sizeof *p);
  p->totalGlobalMem = __kg_describe_device(p->name);
  p->major = __kg_device_attribute(cudaDevAttrComputeCapabilityMajor);
  p->minor = __kg_device_attribute(cudaDevAttrComputeCapabilityMinor);
  p->multiProcessorCount = __kg_device_attribute(cudaDevAttrMultiProcessorCount);
  p->warpSize = __kg_device_attribute(cudaDevAttrWarpSize);
  p->maxThreadsPerBlock = __kg_device_attribute(cudaDevAttrMaxThreadsPerBlock);
  p->maxThreadsPerMultiProcessor = __kg_device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
  p->maxBlocksPerMultiProcessor = __kg_device_attribute(cudaDevAttrMaxBlocksPerMultiprocessor);
  for (int axis = 0; axis < 3; ++axis) {
    p->maxThreadsDim[axis] = __kg_device_attribute(cudaDevAttrMaxBlockDimX + axis);
    p->maxGridSize[axis] = __kg_device_attribute(cudaDevAttrMaxGridDimX + axis);
  }
  p->sharedMemPerBlock = __kg_device_attribute(cudaDevAttrMaxSharedMemoryPerBlock);
  p->sharedMemPerBlockOptin = __kg_device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  p->sharedMemPerMultiprocessor =
      __kg_device_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  p->reservedSharedMemPerBlock = __kg_device_attribute(cudaDevAttrReservedSharedMemoryPerBlock);
  p->totalConstMem = __kg_device_attribute(cudaDevAttrTotalConstantMemory);
  p->regsPerBlock = __kg_device_attribute(cudaDevAttrMaxRegistersPerBlock);
  p->regsPerMultiprocessor = __kg_device_attribute(cudaDevAttrMaxRegistersPerMultiprocessor);
  p->l2CacheSize = __kg_device_attribute(cudaDevAttrL2CacheSize);
  p->memoryBusWidth = __kg_device_attribute(cudaDevAttrGlobalMemoryBusWidth);
  p->cooperativeLaunch = __kg_device_attribute(cudaDevAttrCooperativeLaunch);
  p->clusterLaunch = __kg_device_attribute(cudaDevAttrClusterLaunch);
  return cudaSuccess;
}

// Kernels. Function attributes are asked for by the driver's numbers.

enum {
  kMaxThreads = 0,
  kSharedBytes = 1,
  kLocalBytes = 3,
  kRegisters = 4,
  kMaxDynamicSharedBytes = 8
};

template <typename Kernel>
cudaError_t FuncSetAttribute(Kernel kernel, cudaFuncAttribute attribute, int value) {
  return __kg_set_function_attribute((const void*)kernel, attribute, value);
}
template <typename Kernel>
cudaError_t FuncSetCacheConfig(Kernel kernel, cudaFuncCache) {
  return __kg_check_kernel((const void*)kernel);
}
template <typename Kernel>
cudaError_t FuncGetAttributes(cudaFuncAttributes* a, Kernel kernel) {
  KG_TRY(CheckResult(a));
  KG_TRY(__kg_check_kernel((const void*)kernel));
  memset(a, 0, sizeof *a);
  a->maxThreadsPerBlock = __kg_function_attribute((const void*)kernel, kMaxThreads);
  a->sharedSizeBytes = __kg_function_attribute((const void*)kernel, kSharedBytes);
  a->localSizeBytes = __kg_function_attribute((const void*)kernel, kLocalBytes);
  a->numRegs = __kg_function_attribute((const void*)kernel, kRegisters);
  a->maxDynamicSharedSizeBytes =
      __kg_function_attribute((const void*)kernel, kMaxDynamicSharedBytes);
  a->ptxVersion = a->binaryVersion = __CUDA_ARCH__ / 10;
  return cudaSuccess;
}
template <typename Kernel>
cudaError_t MaxActiveBlocks(int* blocks, Kernel kernel, int threads, size_t shared_bytes,
                            unsigned = 0) {
  KG_TRY(CheckResult(blocks));
  KG_TRY(__kg_check_kernel((const void*)kernel));
  KG_TRY(__kg_check_block_size(threads));
  return Succeed(*blocks = __kg_occupancy((const void*)kernel, threads, shared_bytes));
}
template <typename Kernel>
cudaError_t MaxPotentialBlockSize(int* grid, int* block, Kernel kernel, size_t shared_bytes = 0,
                                  int limit = 0) {
  KG_TRY(CheckResult(grid));
  KG_TRY(CheckResult(block));
  KG_TRY(__kg_check_kernel((const void*)kernel));
  int threads = __kg_function_attribute((const void*)kernel, kMaxThreads);
  if (limit > 0 && limit < threads) threads = limit;
  int best = 0;
  for (*grid = *block = 0; threads > 0; threads = (threads - 1) / 32 * 32) {
    const int blocks = __kg_occupancy((const void*)kernel, threads, shared_bytes);
    if (blocks * threads <= best) continue;
    best = blocks * threads;
    *block = threads;
    *grid = blocks * __kg_device_attribute(cudaDevAttrMultiProcessorCount);
  }
  return cudaSuccess;
}

template <typename Kernel>
cudaError_t LaunchKernel(Kernel kernel, dim3 grid, dim3 block, void** arguments,
                         size_t shared_bytes = 0, cudaStream_t stream = 0) {
  char* buffer =
      static_cast<char*>(cudaGetParameterBufferV2((void*)kernel, grid, block, shared_bytes));
  for (int i = 0; const uint64_t place = __kg_parameter_offset((const void*)kernel, i); ++i) {
    memcpy(buffer + static_cast<uint32_t>(place), arguments[i], place >> 32);
  }
  return cudaLaunchDeviceV2(buffer, stream);
}
template <typename Kernel>
cudaError_t LaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes = 0, cudaStream_t stream = 0) {
  __kg_set_launch_attributes(1, dim3(0, 0, 0), 0);
  return LaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// Other attributes are hints.
template <typename... Parameters, typename... Arguments>
cudaError_t LaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                           Arguments&&... arguments) {
  int cooperative = 0;
  int dependent = 0;
  dim3 cluster(0, 0, 0);
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const cudaLaunchAttribute& attribute = config->attrs[i];
    if (attribute.id == cudaLaunchAttributeCooperative) cooperative = attribute.val.cooperative;
    if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization) {
      dependent = attribute.val.programmaticStreamSerializationAllowed;
    }
    if (attribute.id == cudaLaunchAttributeClusterDimension) {
      const auto& size = attribute.val.clusterDim;
      cluster = dim3(size.x, size.y, size.z);
    }
  }
  __kg_set_launch_attributes(cooperative, cluster, dependent);
  kernel<<<config->gridDim, config->blockDim, config->dynamicSmemBytes, config->stream>>>(
      arguments...);
  return cudaSuccess;
}

template <typename... Ignored>
cudaError_t Unsupported(const char* what, const Ignored&...) {
  __kg_unsupported(what);
  return cudaErrorNotSupported;
}

}  // namespace __kg

#undef KG_TRY

#undef cudaEventRecord
#undef cudaEventRecordWithFlags
#undef cudaLaunchCooperativeKernel
#undef cudaLaunchKernel
#undef cudaMallocAsync
#undef cudaFreeAsync
#undef cudaStreamSynchronize
#undef cudaStreamWaitEvent

#define cudaGetLastError __kg::GetLastError
#define cudaPeekAtLastError __kg::PeekAtLastError
#define cudaGetErrorString __kg::GetErrorString
#define cudaGetErrorName __kg::GetErrorName

#define cudaMalloc __kg::Malloc
#define cudaMallocAsync __kg::Malloc
#define cudaMallocHost __kg::MallocHost
#define cudaHostAlloc __kg::MallocHost
#define cudaFree __kg::Free
#define cudaFreeAsync __kg::FreeAsync
#define cudaFreeHost __kg::Succeed
#define cudaMemset __kg::MemsetAsync
#define cudaMemsetAsync __kg::MemsetAsync
#define cudaMemcpy __kg::Memcpy
#define cudaMemcpyAsync __kg::MemcpyAsync
#define cudaGetSymbolAddress __kg::GetSymbolAddress
#define cudaMemcpyToSymbol __kg::MemcpyToSymbol
#define cudaMemcpyToSymbolAsync __kg::MemcpyToSymbolAsync
#define cudaMemcpyFromSymbol __kg::MemcpyFromSymbol

#define cudaStreamCreate __kg::StreamCreate
#define cudaStreamCreateWithFlags __kg::StreamCreate
#define cudaStreamCreateWithPriority __kg::StreamCreate
#define cudaStreamDestroy __kg::Destroy
#define cudaStreamWaitEvent __kg::StreamWaitEvent
#define cudaStreamSynchronize __kg::StreamSynchronize
#define cudaEventCreate __kg::EventCreate
#define cudaEventCreateWithFlags __kg::EventCreate
#define cudaEventDestroy __kg::Destroy
#define cudaEventRecord __kg::EventRecord
#define cudaEventRecordWithFlags __kg::EventRecord
#define cudaEventSynchronize __kg::EventSynchronize
#define cudaDeviceSynchronize __kg::DeviceSynchronize

#define cudaGetDevice __kg::GetDevice
#define cudaSetDevice __kg::SetDevice
#define cudaGetDeviceCount __kg::GetDeviceCount
#define cudaDeviceGetAttribute __kg::DeviceGetAttribute
#define cudaGetDeviceProperties __kg::GetDeviceProperties

#define cudaFuncSetAttribute __kg::FuncSetAttribute
#define cudaFuncGetAttributes __kg::FuncGetAttributes
#define cudaFuncSetCacheConfig __kg::FuncSetCacheConfig
#define cudaOccupancyMaxActiveBlocksPerMultiprocessor __kg::MaxActiveBlocks
#define cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags __kg::MaxActiveBlocks
#define cudaOccupancyMaxPotentialBlockSize __kg::MaxPotentialBlockSize
#define cudaLaunchKernel __kg::LaunchKernel
#define cudaLaunchCooperativeKernel __kg::LaunchCooperativeKernel
#define cudaLaunchKernelEx __kg::LaunchKernelEx

// These compile, so that a main() may use them, and stop a launcher that calls them.
#define cudaDeviceReset() __kg::Unsupported("cudaDeviceReset")
#define cudaDeviceSetLimit(...) __kg::Unsupported("cudaDeviceSetLimit", __VA_ARGS__)
#define cudaEventElapsedTime(...) __kg::Unsupported("cudaEventElapsedTime", __VA_ARGS__)
#define cudaMallocManaged(...) __kg::Unsupported("cudaMallocManaged", __VA_ARGS__)
#define cudaMemGetInfo(...) __kg::Unsupported("cudaMemGetInfo", __VA_ARGS__)
