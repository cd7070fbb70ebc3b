#include "compiler/frontends/nvcc/read_ptx_job.h"

#include "compiler/binary/device_code.h"

namespace kernelgate {

ipc::CompileReply ReadPtxJob(const ipc::ReadPtxRequest& request) {
  ipc::CompileReply reply;
  if (const Finding finding = ExtractDeviceCode(request.ptx(), *reply.mutable_module())) {
    *reply.mutable_fault() = *finding;
  }
  return reply;
}

}  // namespace kernelgate
