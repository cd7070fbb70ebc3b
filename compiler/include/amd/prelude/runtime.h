// The runtime that the native recorder exports, which is CUDA's whatever the target.

#pragma once

// The toolkit's header declares it. Its attributes and vector types would clash with HIP's.
#define __HOST_DEFINES_H__
#define __VECTOR_TYPES_H__
#define __SURFACE_TYPES_H__
#define __TEXTURE_TYPES_H__
#define __CUDA_DEVICE_RUNTIME_API_H__
#define CUDARTAPI
#define CUDARTAPI_CDECL
#define __cudart_builtin__
#define __device_builtin__
using cudaSurfaceObject_t = unsigned long long;
using cudaTextureObject_t = unsigned long long;
#include <cuda_runtime_api.h>

// The overloads that take a typed pointer, a kernel or a variable.

template <typename T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return cudaMalloc((void**)pointer, bytes);
}

template <typename T>
cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t stream) {
  return cudaMallocAsync((void**)pointer, bytes, stream);
}

template <typename T>
cudaError_t hipHostMalloc(T** pointer, size_t bytes, unsigned = 0) {
  return cudaMallocHost((void**)pointer, bytes);
}

template <typename... P>
cudaError_t cudaFuncSetAttribute(void (*kernel)(P...), cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}

template <typename... P>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(P...)) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}

template <typename... P>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void (*kernel)(P...),
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads,
                                                       shared_bytes);
}

// The largest block among those that keep the most threads resident, and a grid that fills the GPU.
template <typename Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* grid, int* block, Kernel kernel,
                                               size_t shared_bytes = 0, int limit = 0) {
  cudaFuncAttributes attributes;
  int units = 0;
  if (const cudaError_t error = cudaFuncGetAttributes(&attributes, (const void*)kernel)) {
    return error;
  }
  cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0);
  const int most =
      limit > 0 ? min(limit, attributes.maxThreadsPerBlock) : attributes.maxThreadsPerBlock;
  *grid = *block = 0;
  for (int threads = most; threads > 0; threads = (threads - 1) / 64 * 64) {
    int blocks = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, (const void*)kernel, threads,
                                                  shared_bytes);
    if (blocks * units * threads <= *grid * *block) continue;
    *grid = blocks * units;
    *block = threads;
  }
  return cudaSuccess;
}

template <typename T>
cudaError_t cudaGetSymbolAddress(void** address, const T& symbol) {
  return cudaGetSymbolAddress(address, (const void*)&symbol);
}

template <typename T>
cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* source, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpyToSymbol((const void*)&symbol, source, bytes, offset, kind);
}

template <typename T>
cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* source, size_t bytes,
                                    size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                    cudaStream_t stream = nullptr) {
  return cudaMemcpyToSymbolAsync((const void*)&symbol, source, bytes, offset, kind, stream);
}

template <typename T>
cudaError_t cudaMemcpyFromSymbol(void* target, const T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpyFromSymbol(target, (const void*)&symbol, bytes, offset, kind);
}

template <typename T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes) {
  return cudaMallocManaged((void**)pointer, bytes, cudaMemAttachGlobal);
}
