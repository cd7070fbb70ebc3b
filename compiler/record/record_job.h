// The job that runs a launcher on the emulator.

#ifndef KERNELGATE_COMPILER_RECORD_RECORD_JOB_H_
#define KERNELGATE_COMPILER_RECORD_RECORD_JOB_H_

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

// Runs `solve` once for each call, from fresh variables, and records its plan. It stops at the
// first call with a fault.
ipc::RecordReply RecordJob(const ipc::RecordRequest& request);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_RECORD_RECORD_JOB_H_
