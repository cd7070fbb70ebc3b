// A histogram whose result depends on most of what a launcher can do.

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#define CHECK(call)                                                                  \
  do {                                                                               \
    const cudaError_t error = (call);                                                \
    if (error != cudaSuccess) {                                                      \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error)); \
      std::cerr << "error " << error << std::endl;                                   \
      exit(EXIT_FAILURE);                                                            \
    }                                                                                \
  } while (0)

struct Slice {
  const int* keys;
  char step;
  long long count;
};

__constant__ int weights[2];
__device__ int second_half[4096];

__host__ __device__ inline int CeilDiv(int a, int b) { return (a + b - 1) / b; }
__host__ int Fibonacci(int n) { return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2); }

template <typename Counter>
static __global__ void count(Slice slice, Counter* counts) {
  extern __shared__ int staged[];
  int& key = staged[15000 + threadIdx.x];
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < slice.count;
       i += gridDim.x * blockDim.x) {
    key = slice.keys[i];
    atomicAdd(&counts[key], slice.step * weights[1]);
  }
}

__global__ void add(int* sum, const int* other, int bins) {
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) sum[bin] += other[bin];
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  static int multiprocessors = 0;
  static int calls = 0;
  if (multiprocessors == 0) {
    int device = -1;
    cudaDeviceProp properties;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaGetDeviceProperties(&properties, device));
    multiprocessors = properties.multiProcessorCount;
  }
  const int values[] = {0, ++calls + Fibonacci(5 + bins % 2) - (bins % 2 == 0 ? 5 : 8)};
  CHECK(cudaMemcpyToSymbol(weights, values, sizeof values));

  constexpr int kShared = 64 << 10;
  int resident = 0;
  CHECK(cudaFuncSetAttribute(count<int>, cudaFuncAttributeMaxDynamicSharedMemorySize, kShared));
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, count<int>, 128, kShared));
  const int blocks = std::min({resident * multiprocessors, CeilDiv(n, 128), 1 << 20});

  int* first = nullptr;
  int* second = nullptr;
  CHECK(cudaMalloc(&first, bins * sizeof(int)));
  CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&second), second_half));
  CHECK(cudaMemset(first, 0, bins * sizeof(int)));

  cudaStream_t side;
  cudaEvent_t event;
  CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const int half = static_cast<int>(std::floor(n / std::sqrt(4)));
  count<<<blocks, 128, kShared, stream>>>(Slice{keys, 1, half}, first);
  const cudaLaunchConfig_t config = {dim3(blocks), dim3(128), kShared, side, nullptr, 0};
  CHECK(cudaLaunchKernelEx(&config, count<int>, Slice{keys + half, 1, n - half}, second));
  CHECK(cudaEventRecord(event, side));
  CHECK(cudaStreamWaitEvent(stream, event));

  void* arguments[] = {&first, &second, &bins};
  CHECK(cudaLaunchKernel(reinterpret_cast<const void*>(add), 1, 256, arguments, 0, stream));
  CHECK(cudaMemcpyAsync(counts, first, bins * sizeof(int), cudaMemcpyDeviceToDevice, stream));
  CHECK(cudaGetLastError());
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaStreamDestroy(side));
  CHECK(cudaFree(first));
}

int main() {
  int* keys = static_cast<int*>(malloc(4 * sizeof(int)));
  keys[0] = rand() % 4;
  int* memory = nullptr;
  cudaMalloc(reinterpret_cast<void**>(&memory), 8 * sizeof(int));
  cudaMemcpy(memory, keys, sizeof(int), cudaMemcpyHostToDevice);
  solve(memory, memory + 4, 1, 4, 0);
  cudaMemcpy(keys, memory + 4, 4 * sizeof(int), cudaMemcpyDeviceToHost);
  printf("%d\n", keys[0]);
  free(keys);
}
