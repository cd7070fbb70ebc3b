// The control: work of the harness that a sound runner always completes.
//
// When a runner fails in a way that nothing explains, either the submission broke it or the grader
// is broken. So a fresh runner gets the same problem's buffers and the control's plan, which does
// what any solution does: it clears scratch memory, reads every byte of every buffer, and writes
// every byte of every output. The judge then checks both what was read and what was written.

#ifndef KERNELGATE_GRADERS_SESSION_CONTROL_H_
#define KERNELGATE_GRADERS_SESSION_CONTROL_H_

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "devices/device.h"
#include "graders/session/buffers.h"
#include "graders/session/trusted_launcher.h"

namespace kernelgate {

// Belongs to one session. The launcher must outlive it.
class RunnerControl {
 public:
  // `code` is references/control.cu, which the runner is to load too. `arguments` are the problem's
  // ArgumentMappings.
  static absl::StatusOr<std::unique_ptr<RunnerControl>> Create(TrustedLauncher& launcher,
                                                               const ipc::Code& code,
                                                               std::vector<ipc::Mapping> arguments);

  // It has one scratch buffer, which `buffers` below must have after the arguments.
  ipc::Plan Plan() const;

  // Notes what the buffers hold. Call it when the inputs have been made.
  absl::Status BeforePlay(const Buffers& buffers);
  // INTERNAL names a buffer that the runner did not read or write as it should have.
  absl::Status AfterPlay(const Buffers& buffers);

 private:
  RunnerControl(TrustedLauncher& launcher, std::unique_ptr<Program> program,
                std::vector<ipc::Mapping> arguments)
      : launcher_(launcher), program_(std::move(program)), arguments_(std::move(arguments)) {}

  // Of each argument, as the judge sees it.
  absl::StatusOr<std::vector<uint64_t>> Checksums(const Buffers& buffers);

  TrustedLauncher& launcher_;
  const std::unique_ptr<Program> program_;
  const std::vector<ipc::Mapping> arguments_;
  std::vector<uint64_t> before_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_SESSION_CONTROL_H_
