// One thread for each row.

#include <cuda_runtime.h>

__global__ void spmv(const int* starts, const int* columns, const float* values, const float* x,
                     float* y, int R) {
  const int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r >= R) return;
  float sum = 0;
  for (int j = starts[r]; j < starts[r + 1]; ++j) sum += values[j] * x[columns[j]];
  y[r] = sum;
}

extern "C" void solve(const int* starts, const int* columns, const float* values, const float* x,
                      float* y, int R, int C, int nnz, cudaStream_t stream) {
  spmv<<<(R + 255) / 256, 256, 0, stream>>>(starts, columns, values, x, y, R);
}
