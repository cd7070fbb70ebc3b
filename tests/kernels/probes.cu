// A right histogram, whose launcher first makes calls that must fail as CUDA's do. It exits with
// the line of the first that does not.

#include <cuda_runtime.h>
#include <stdlib.h>

__device__ int table[4];

__global__ void count(const int* keys, int* counts, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[keys[i]], 1 + table[0]);
}

#define REQUIRE(condition) \
  if (!(condition)) exit(__LINE__)
#define FAILS(call, error)                                                     \
  REQUIRE((call) == (error) && cudaSetDevice(0) == cudaSuccess &&              \
          cudaPeekAtLastError() == (error) && cudaGetLastError() == (error) && \
          cudaGetLastError() == cudaSuccess)

static bool Equal(const char* a, const char* b) {
  while (*a != 0 && *a == *b) ++a, ++b;
  return *a == *b;
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  int number = 0;
  int words[8] = {};
  void* memory = nullptr;
  const void* stray = &number;
  cudaDeviceProp properties;
  cudaFuncAttributes attributes;
  cudaStream_t other;
  cudaEvent_t event = nullptr;
  REQUIRE(cudaGetLastError() == cudaSuccess);

  const auto kShared = cudaFuncAttributeMaxDynamicSharedMemorySize;
  FAILS(cudaFuncSetAttribute(count, kShared, 300000), cudaErrorInvalidValue);
  FAILS(cudaFuncSetAttribute(count, kShared, -1), cudaErrorInvalidValue);
  FAILS(cudaFuncSetAttribute(count, cudaFuncAttributePreferredSharedMemoryCarveout, 101),
        cudaErrorInvalidValue);
  FAILS(cudaFuncSetAttribute(count, (cudaFuncAttribute)3, 1), cudaErrorInvalidValue);
  FAILS(cudaFuncGetAttributes(&attributes, (const void*)nullptr), cudaErrorInvalidDeviceFunction);
  FAILS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, count, 0, 0), cudaErrorInvalidValue);
  REQUIRE(cudaFuncGetAttributes(&attributes, count) == cudaSuccess);
  REQUIRE(attributes.maxDynamicSharedSizeBytes <= 65536);

  FAILS(cudaSetDevice(99), cudaErrorInvalidDevice);
  FAILS(cudaGetDeviceProperties(&properties, -1), cudaErrorInvalidDevice);
  FAILS(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99), cudaErrorInvalidDevice);
  FAILS(cudaDeviceGetAttribute(&number, (cudaDeviceAttr)0, 0), cudaErrorInvalidValue);
  FAILS(cudaGetDevice(nullptr), cudaErrorInvalidValue);

  FAILS(cudaMalloc(&memory, 1ull << 46), cudaErrorMemoryAllocation);
  FAILS(cudaMallocAsync(&memory, 1ull << 46, stream), cudaErrorMemoryAllocation);
  FAILS(cudaMallocHost(&memory, 1ull << 46), cudaErrorMemoryAllocation);
  REQUIRE(memory == nullptr);
  FAILS(cudaMemsetAsync(memory, 0, 4, stream), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(memory, keys, 4, cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
  REQUIRE(cudaMalloc(&memory, 16) == cudaSuccess);
  FAILS(cudaMemset(memory, 0, 1ull << 30), cudaErrorInvalidValue);
  FAILS(cudaMemcpy(memory, words, 4, (cudaMemcpyKind)7), cudaErrorInvalidMemcpyDirection);
  FAILS(cudaFree(words), cudaErrorInvalidValue);
  REQUIRE(cudaFree(memory) == cudaSuccess);
  FAILS(cudaFree(memory), cudaErrorInvalidValue);

  FAILS(cudaGetSymbolAddress(&memory, stray), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol("table", words, 4), cudaErrorInvalidSymbol);
  FAILS(cudaMemcpyToSymbol(table, words, sizeof words), cudaErrorInvalidValue);
  FAILS(cudaMemcpyToSymbol(table, words, 4, 16), cudaErrorInvalidValue);
  REQUIRE(cudaMemcpyToSymbol((const void*)table, words, 4, 12) == cudaSuccess);

  FAILS(cudaStreamCreateWithFlags(&other, 64), cudaErrorInvalidValue);
  FAILS(cudaEventCreateWithFlags(&event, 64), cudaErrorInvalidValue);
  FAILS(cudaEventRecord(nullptr, stream), cudaErrorInvalidResourceHandle);

  REQUIRE(Equal(cudaGetErrorName(cudaErrorMemoryAllocation), "cudaErrorMemoryAllocation"));
  REQUIRE(Equal(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));

  cudaMemsetAsync(counts, 0, bins * sizeof(int), stream);
  count<<<(n + 127) / 128, 128, 0, stream>>>(keys, counts, n);
  REQUIRE(cudaGetLastError() == cudaSuccess);
}
