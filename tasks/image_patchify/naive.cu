// One thread for each byte of the images, which works out where it goes.

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

using bf16 = __nv_bfloat16;

__global__ void patchify(const uint8_t* images, const float* mean, const float* deviation,
                         bf16* patches, int H, int W) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int c = i % 3;
  const int x = i / 3 % W;
  const int y = i / 3 / W % H;
  const int b = i / 3 / W / H;
  const int p = (y / 32 * (W / 32) + x / 32) * 4 + y / 16 % 2 * 2 + x / 16 % 2;
  patches[((b * H * W / 256 + p) * 3 + c) * 256 + y % 16 * 16 + x % 16] =
      (images[i] / 255.0f - mean[c]) / deviation[c];
}

extern "C" void solve(const uint8_t* images, const float* mean, const float* deviation,
                      bf16* patches, int B, int H, int W, cudaStream_t stream) {
  patchify<<<B * H * W * 3 / 256, 256, 0, stream>>>(images, mean, deviation, patches, H, W);
}
