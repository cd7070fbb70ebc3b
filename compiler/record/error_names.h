// What cudaGetErrorName and cudaGetErrorString answer.

#ifndef KERNELGATE_COMPILER_RECORD_ERROR_NAMES_H_
#define KERNELGATE_COMPILER_RECORD_ERROR_NAMES_H_

namespace kernelgate {

// Each takes a cudaError_t, or any other number, and gives text that lasts as long as the process.
const char* RuntimeErrorName(int error);
const char* RuntimeErrorString(int error);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_RECORD_ERROR_NAMES_H_
