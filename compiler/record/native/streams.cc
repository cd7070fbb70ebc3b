// The recording runtime: streams, events and waiting, which become the plan's edges.

#include <cuda_runtime_api.h>

#include "compiler/record/native/session.h"

namespace kernelgate::native {
namespace {

cudaError_t CheckHandle(const void* handle) { return Session().checks().Handle(AddressOf(handle)); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUDA's are in another style.
extern "C" {

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  if (stream == nullptr) return Session().checks().NullResult();
  if (const cudaError_t error = Session().checks().StreamFlags(flags)) return error;
  const bool blocking = (flags & cudaStreamNonBlocking) == 0;
  *stream = ToPointer<cudaStream_t>(Session()->order().CreateStream(blocking));
  return cudaSuccess;
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return CheckHandle(stream); }

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  if (event == nullptr) return Session().checks().NullResult();
  *event = ToPointer<cudaEvent_t>(Session()->order().CreateEvent());
  return cudaSuccess;
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  if (const cudaError_t error = Session().checks().EventFlags(flags)) return error;
  return cudaEventCreate(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return CheckHandle(event); }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (const cudaError_t error = CheckHandle(event)) return error;
  Session()->order().RecordEvent(AddressOf(event), AddressOf(stream));
  return cudaSuccess;
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  if (const cudaError_t error = CheckHandle(event)) return error;
  Session()->order().WaitForEvent(AddressOf(stream), AddressOf(event));
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  Session()->order().SynchronizeStream(AddressOf(stream));
  return cudaSuccess;
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  if (const cudaError_t error = CheckHandle(event)) return error;
  Session()->order().SynchronizeEvent(AddressOf(event));
  return cudaSuccess;
}
cudaError_t cudaDeviceSynchronize() {
  Session()->order().SynchronizeDevice();
  return cudaSuccess;
}

// To say that work is done, the host must have waited for it.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) { return cudaGetDevice(device); }

// Priorities and cache policies are hints, and are left out of the plan.
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = 0;
  return cudaSuccess;
}
cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return cudaSuccess;
}
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace kernelgate::native
