// The job that runs hipRTC.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_JOB_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_JOB_H_

#include "kernelgate/ipc/hip.pb.h"
#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// Source to a code object and its symbols. hipRTC fails alike on a bad source and on a bad machine,
// so a fault in the reply needs a control.
ipc::CompileReply HiprtcJob(const ipc::HiprtcRequest& request);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_HIPRTC_JOB_H_
