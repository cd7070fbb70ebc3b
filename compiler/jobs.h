// The compiler's jobs in kernelgate-job. Each runs in its own jailed process.

#ifndef KERNELGATE_COMPILER_JOBS_H_
#define KERNELGATE_COMPILER_JOBS_H_

#include "kernelgate/ipc/jobs.pb.h"

namespace kernelgate {

inline constexpr size_t kMaxPtxBytes = 24 << 20;
inline constexpr char kTooMuchPtx[] = "the PTX is larger than the limit of 24 MiB";

// Source to PTX, with NVRTC, and PTX to the code that the device is to get.
ipc::CompileReply CompileJob(const ipc::CompileRequest& request);

// Runs `solve` on the emulator once for each call, from fresh variables, and records its plan.
ipc::RecordReply RecordJob(const ipc::RecordRequest& request);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_JOBS_H_
