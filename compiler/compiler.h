// Gate 1's machinery: from source to machine code, and from its launcher to launch plans.
//
// Jailed processes run one after the other: a compiler, which can read only the toolchain's
// headers; ptxas; and a recorder, which can read nothing.

#ifndef KERNELGATE_COMPILER_COMPILER_H_
#define KERNELGATE_COMPILER_COMPILER_H_

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "compiler/compilation.h"
#include "compiler/compile_cache.h"
#include "compiler/diagnostics/header_inventory.h"
#include "compiler/frontends/nvcc/nvcc.h"
#include "compiler/route.h"
#include "compiler/source/source.h"
#include "compiler/toolchain/toolchain.h"
#include "devices/fault.h"
#include "kernelgate/ipc/jobs.pb.h"
#include "sandbox/sandbox.h"

namespace kernelgate {

class Hiprtc;

// Thread-safe. An error status is always the grader's own failure.
class Compiler {
 public:
  Compiler(sandbox::Sandbox sandbox, Toolchain toolchain, const Installation& installation,
           ipc::Target target, CompilerLimits limits = {});

  // The same compiler for another target.
  Compiler For(ipc::Target target) const;

  // The routes to try in turn, of which the last decides. FAILED_PRECONDITION if `asked` is one
  // that this machine or the target lacks.
  absl::StatusOr<std::vector<Route>> RoutesFor(const Source& source, Route asked) const;

  // Takes one route, by default the target's run-time compiler. `types` and `declaration` are those
  // of the `solve` that the source must define. `options` are further ones for the compiler.
  absl::StatusOr<Compilation> CompileSubmission(const Source& source,
                                                const std::vector<std::string>& types,
                                                const std::string& declaration,
                                                std::vector<std::string> options = {},
                                                Route route = Route::kAuto) const;

  absl::StatusOr<Recording> Record(const Compilation& compilation,
                                   const std::vector<ipc::RecordRequest::Call>& calls) const;

  // For the grader's own kernels, which may include the headers in references/. Never has a
  // finding.
  absl::StatusOr<Compilation> CompileTrusted(const Source& source) const;

  // Adds machine code to a compilation that has PTX.
  absl::Status Assemble(Compilation& compilation) const;

 private:
  // Calls `compile`, and gives a finding only if the machine is not to blame for it.
  absl::StatusOr<Compilation> RuleOutTheHost(
      const std::function<absl::StatusOr<Compilation>()>& compile) const;
  absl::StatusOr<Compilation> CompileAnew(const Source& source,
                                          const std::vector<std::string>& types,
                                          const std::string& declaration,
                                          std::vector<std::string> options, Route route) const;
  // Changes a front end's error to what its author should be told.
  absl::Status Explain(const Source& source, Compilation& failed) const;
  absl::StatusOr<Compilation> Compile(const Source& source, const std::filesystem::path& headers,
                                      const std::vector<std::string>& options) const;
  absl::StatusOr<Compilation> CompileWithNvcc(const Source& source, const std::string& entry_point,
                                              const std::vector<std::string>& options) const;
  absl::StatusOr<Hiprtc> FindHiprtc() const;
  absl::StatusOr<Recording> RecordOnEmulator(const Compilation& compilation,
                                             const std::vector<ipc::RecordRequest::Call>& calls,
                                             std::string& output) const;
  absl::StatusOr<sandbox::Result> RunPtxas(const std::string& ptx, std::string& cubin) const;

  sandbox::Sandbox sandbox_;
  Toolchain toolchain_;
  Installation installation_;
  ipc::Target target_;
  CompilerLimits limits_;
  absl::StatusOr<std::shared_ptr<const Nvcc>> nvcc_;
  std::shared_ptr<const HeaderInventory> inventory_;
  // Shared with the compilers for other targets, which have the same toolchain. nvcc's work costs
  // the most, and has a cache that the others' cannot crowd.
  std::shared_ptr<CompileCache> cache_ = std::make_shared<CompileCache>();
  std::shared_ptr<CompileCache> nvcc_cache_ = std::make_shared<CompileCache>();
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_COMPILER_H_
