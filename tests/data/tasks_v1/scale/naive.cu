__global__ void scale(const float* x, float* y, int n, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i];
}

extern "C" void solve(const float* x, float* y, int n, float factor, cudaStream_t stream) {
  scale<<<(n + 127) / 128, 128, 0, stream>>>(x, y, n, factor);
}
