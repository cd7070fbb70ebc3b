// A histogram by roundabout ways: calls of every kind, locks, and blocks that wait for each other.

struct Packed {
  short low;
  double high;
};

__device__ __noinline__ int Ones(unsigned bits) {
  int trail[4] = {};
  trail[bits % 4] = bits & 1;
  return bits < 2 ? bits : Ones(bits >> 2) + Ones(bits >> 1 & 1) + trail[bits % 4];
}
__device__ __noinline__ Packed Split(int key) { return {short(key % 64), double(key / 64)}; }
__device__ int Even(Packed p) { return p.low + 64 * int(p.high); }
__device__ int Odd(Packed p) { return int(64 * p.high) | p.low; }
__device__ int (*const joins[])(Packed) = {Even, Odd};
__device__ unsigned arrived;

__global__ void count(const int* keys, int* counts, int n, int bins) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  const int stride = gridDim.x * blockDim.x;
  for (int bin = first; bin < bins; bin += stride) counts[bin] = 0;

  // Lanes of one warp take turns at a lock.
  __shared__ int lock;
  __shared__ volatile int turns;
  if (threadIdx.x == 0) {
    lock = 0;
    turns = 0;
  }
  __syncthreads();
  if (threadIdx.x % 16 == 0) {
    while (atomicCAS(&lock, 0, 1) != 0) {
    }
    turns = turns + 1;
    __threadfence_block();
    atomicExch(&lock, 0);
  }
  __threadfence();
  const int lockers = __syncthreads_count(threadIdx.x % 16 == 0);

  if (threadIdx.x == 0) {
    atomicAdd(&arrived, 1);
    while (atomicAdd(&arrived, 0) < gridDim.x) {
    }
  }
  __syncthreads();

  // The two halves of a warp meet in different branches.
  int one = 0;
  if (threadIdx.x % 2 == 0) {
    one = __shfl_xor_sync(~0u, turns - lockers + 1, 1);
  } else {
    asm volatile("shfl.sync.bfly.b32 %0, 1, 1, 31, -1;" : "=r"(one));
  }
  for (int i = first; i < n; i += stride) {
    const int key = joins[i % 2](Split(keys[i]));
    atomicAdd(&counts[key], i < 1000 ? one + Ones(key) - __popc(key) : one);
  }
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  const int blocks = n < 1000000 ? 4 : 32;
  count<<<blocks, 128, 0, stream>>>(keys, counts, n, bins);
}
