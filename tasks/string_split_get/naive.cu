// One thread for each string, which reads it a byte at a time.

#include <cuda_runtime.h>

#include <cstdint>

__global__ void split_get(const uint8_t* chars, const int* offsets, const uint8_t* delimiter,
                          uint8_t* fields, int* lengths, int n, int W, int field) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  int current = 1;
  int length = 0;
  for (int at = offsets[i]; at < offsets[i + 1] && current <= field; ++at) {
    if (chars[at] == *delimiter) {
      ++current;
    } else if (current == field && length++ < W) {
      fields[i * W + length - 1] = chars[at];
    }
  }
  lengths[i] = current < field ? -1 : length;
  for (int j = length; j < W; ++j) fields[i * W + j] = 0;
}

extern "C" void solve(const uint8_t* chars, const int* offsets, const uint8_t* delimiter,
                      uint8_t* fields, int* lengths, int n, int bytes, int W, int field,
                      cudaStream_t stream) {
  split_get<<<(n + 255) / 256, 256, 0, stream>>>(chars, offsets, delimiter, fields, lengths, n, W,
                                                 field);
}
