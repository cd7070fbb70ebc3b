// The job that reads nvcc's PTX.

#ifndef KERNELGATE_COMPILER_FRONTENDS_NVCC_READ_PTX_JOB_H_
#define KERNELGATE_COMPILER_FRONTENDS_NVCC_READ_PTX_JOB_H_

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// Gives the module that the device is to get, without its machine code, or a fault.
ipc::CompileReply ReadPtxJob(const ipc::ReadPtxRequest& request);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_NVCC_READ_PTX_JOB_H_
