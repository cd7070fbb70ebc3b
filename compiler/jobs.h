// The compiler's jobs in the worker program. Each runs in its own jailed process.

#ifndef KERNELGATE_COMPILER_JOBS_H_
#define KERNELGATE_COMPILER_JOBS_H_

#include "kernelgate/worker/worker.pb.h"

namespace kernelgate {

// Source to PTX, with NVRTC.
worker::CompileReply CompileJob(const worker::CompileRequest& request);

// Runs `solve` on the emulator once for each call, from fresh variables, and records its plan.
worker::RecordReply RecordJob(const worker::RecordRequest& request);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_JOBS_H_
