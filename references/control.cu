// The harness's kernels for the control, which graders/session/control.h explains. They are a
// module of their own, since they decide no result and so are no part of a task's version. Every
// parameter is eight bytes.

using Word = unsigned long long;

__device__ inline Word FirstByte() { return Word{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline Word ByteStride() { return Word{gridDim.x} * blockDim.x; }

// Adds to *sum a number that depends on every byte and its place, and is 0 for zeros.
extern "C" __global__ void kg_checksum(const unsigned char* data, Word bytes, Word* sum) {
  Word own = 0;
  for (Word i = FirstByte(); i < bytes; i += ByteStride()) own += data[i] * (i + 1);
  if (own != 0) atomicAdd(sum, own);
}

extern "C" __global__ void kg_clear(unsigned char* data, Word bytes) {
  for (Word i = FirstByte(); i < bytes; i += ByteStride()) data[i] = 0;
}
