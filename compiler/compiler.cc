#include "compiler/compiler.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/binary/cubin.h"
#include "compiler/diagnostics/diagnostics.h"
#include "compiler/diagnostics/error_subjects.h"
#include "compiler/diagnostics/unsupported.h"
#include "compiler/frontends/hip/hiprtc.h"
#include "compiler/record/native_recording.h"
#include "compiler/source/entry_point.h"
#include "compiler/source/library_headers.h"
#include "compiler/toolchain/jailed_job.h"
#include "devices/hip/chips.h"

namespace kernelgate {
namespace {

using sandbox::Ending;

// nvcc gets these multiples of NVRTC's limits. A file that uses CUTLASS can need more than those.
sandbox::Limits LimitsForNvcc(sandbox::Limits limits) {
  limits.cpu_time *= 5;
  limits.memory_bytes *= 3;
  limits.file_bytes *= 32;
  return limits;
}

constexpr char kControlPtx[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }\n";

}  // namespace

Compiler::Compiler(sandbox::Sandbox sandbox, Toolchain toolchain, const Installation& installation,
                   ipc::Target target, CompilerLimits limits)
    : sandbox_(std::move(sandbox)),
      toolchain_(std::move(toolchain)),
      installation_(installation),
      target_(std::move(target)),
      limits_(limits),
      nvcc_(Nvcc::Find(toolchain_, installation)) {
  std::vector<std::filesystem::path> folders = {toolchain_.include};
  if (const auto cutlass = nvcc_.ok() ? (*nvcc_)->cutlass() : ""; !cutlass.empty()) {
    folders.insert(folders.end(), {cutlass / "include", cutlass / "tools/util/include"});
  }
  inventory_ = std::make_shared<HeaderInventory>(installation.headers(), folders);
}

Compiler Compiler::For(ipc::Target target) const {
  Compiler other = *this;
  other.target_ = std::move(target);
  return other;
}

absl::StatusOr<std::vector<Route>> Compiler::RoutesFor(const Source& source, Route asked) const {
  if (asked == Route::kStrict) {
    asked = nvcc_.ok() && !hip::IsAmd(target_) ? Route::kNvcc : Route::kAuto;
  }
  if (hip::IsAmd(target_)) {
    if (asked == Route::kAuto || asked == Route::kHiprtc) return std::vector{Route::kHiprtc};
    return absl::FailedPreconditionError("only hipRTC compiles for " + target_.architecture());
  }
  if (asked == Route::kHiprtc) {
    return absl::FailedPreconditionError("hipRTC does not compile for " + target_.architecture());
  }
  if (asked == Route::kNvcc) KG_RETURN_IF_ERROR(nvcc_.status());
  if (asked != Route::kAuto) return std::vector{asked};
  if (!nvcc_.ok()) return std::vector{Route::kNvrtc};
  if (source.NeedsHostPass()) return std::vector{Route::kNvcc};
  return std::vector{Route::kNvrtc, Route::kNvcc};
}

absl::StatusOr<Compilation> Compiler::Compile(const Source& source,
                                              const std::filesystem::path& headers,
                                              const std::vector<std::string>& options) const {
  ipc::CompileRequest request;
  request.set_nvrtc_library(toolchain_.nvrtc);
  request.set_source(source.text);
  request.set_file_name(source.file_name);
  for (const std::string& option : options) request.add_options(option);
  request.add_options("-arch=" +
                      absl::StrReplaceAll(target_.architecture(), {{"sm_", "compute_"}}));
  request.add_options("-std=c++20");
  request.add_options("-no-cache");  // NVRTC's cache would open the GPU driver.
  for (const auto& [name, text] : LibraryHeaders(source, installation_.headers()))
    (*request.mutable_headers())[name] = text;
  for (const auto& folder :
       {headers, headers / "portable", toolchain_.include, toolchain_.include / "cccl"}) {
    request.add_options("-I" + folder.string());
  }

  sandbox::Command command = sandbox_.JobCommand("compile");
  command.limits = limits_.compile;
  command.environment = {"LD_LIBRARY_PATH=" + toolchain_.libraries().string()};
  command.policy.readable.insert(command.policy.readable.end(),
                                 {headers, toolchain_.include, toolchain_.libraries()});
  KG_ASSIGN_OR_RETURN(ipc::CompileReply reply,
                      RunJob<ipc::CompileReply>(sandbox_, command, request.SerializeAsString(),
                                                "the compiler", v1::VERDICT_COMPILE_ERROR));
  if (!reply.error().empty()) return absl::InternalError("NVRTC: " + Printable(reply.error()));

  Compilation compilation = {FindingIn(reply),
                             reply.log(),
                             Printable(reply.compiler(), 64),
                             std::move(*reply.mutable_whole_ptx()),
                             std::move(*reply.mutable_code()),
                             "nvrtc"};
  if (!compilation.finding) KG_RETURN_IF_ERROR(Assemble(compilation));
  compilation.diagnostics = Printable(absl::StripAsciiWhitespace(compilation.diagnostics));
  return compilation;
}

absl::StatusOr<Compilation> Compiler::CompileWithNvcc(
    const Source& source, const std::string& entry_point,
    const std::vector<std::string>& options) const {
  KG_RETURN_IF_ERROR(nvcc_.status());
  const sandbox::Limits limits = LimitsForNvcc(limits_.compile);
  KG_ASSIGN_OR_RETURN(
      Compilation compilation,
      (*nvcc_)->Compile(sandbox_, source, entry_point, target_.architecture(), options, limits));
  if (!compilation.finding) {
    ipc::CompileRequest request;
    request.set_ptx(compilation.code.ptx());
    sandbox::Command command = sandbox_.JobCommand("compile");
    command.limits = limits_.compile;
    KG_ASSIGN_OR_RETURN(ipc::CompileReply reply,
                        RunJob<ipc::CompileReply>(sandbox_, command, request.SerializeAsString(),
                                                  "the PTX reader", v1::VERDICT_COMPILE_ERROR));
    const Finding finding = FindingIn(reply);
    if (finding && finding->verdict() == v1::VERDICT_UNSUPPORTED) {
      // What our reader does not know may be no PTX at all. ptxas decides.
      KG_RETURN_IF_ERROR(Assemble(compilation));
    }
    if (!compilation.finding) compilation.finding = finding;
    compilation.code = std::move(*reply.mutable_code());
  }
  if (!compilation.finding) KG_RETURN_IF_ERROR(Assemble(compilation));
  compilation.diagnostics = Printable(absl::StripAsciiWhitespace(compilation.diagnostics));
  return compilation;
}

absl::StatusOr<Hiprtc> Compiler::FindHiprtc() const {
  return Hiprtc::Find(sandbox_, installation_, target_.architecture(), limits_.compile);
}

absl::StatusOr<sandbox::Result> Compiler::RunPtxas(const std::string& ptx,
                                                   std::string& cubin) const {
  KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
  KG_RETURN_IF_ERROR(WriteFile(folder.path() / "kernels.ptx", ptx));
  sandbox::Command command;
  command.program = toolchain_.ptxas;
  command.arguments = {"-arch=" + target_.architecture(), "--warn-on-spills", "kernels.ptx", "-o",
                       "kernels.cubin"};
  command.environment = {"TMPDIR=" + folder.path().string()};
  command.directory = folder.path();
  command.policy.writable = {folder.path()};
  command.limits = limits_.compile;
  KG_ASSIGN_OR_RETURN(sandbox::Result result, sandbox_.Run(command));
  if (result.succeeded()) {
    KG_ASSIGN_OR_RETURN(cubin, ReadFile(folder.path() / "kernels.cubin"));
  } else {
    KG_RETURN_IF_ERROR(CheckRoomIn(folder.path()));
  }
  return result;
}

absl::Status Compiler::Assemble(Compilation& compilation) const {
  KG_ASSIGN_OR_RETURN(const sandbox::Result result,
                      RunPtxas(compilation.code.ptx(), *compilation.code.mutable_cubin()));
  const std::string log = WithSourceLines(result.output, compilation.code.ptx());
  compilation.diagnostics += log;
  if (result.succeeded()) {
    ipc::Symbols& symbols = *compilation.code.mutable_symbols();
    AddResources(ReadKernelResources(compilation.code.cubin()), symbols);
    std::map<std::string, uint32_t> spills = SpilledBytes(result.output);
    for (auto& [name, kernel] : *symbols.mutable_kernels()) kernel.set_spill_bytes(spills[name]);
    return absl::OkStatus();
  }
  if (IsDueToInput(result)) {
    compilation.finding =
        MakeFault(v1::VERDICT_COMPILE_ERROR, "ptxas " + Describe(result, limits_.compile));
    return absl::OkStatus();
  }
  // ptxas exits alike on bad input and when it is broken. A control tells which it was.
  if (result.ending != Ending::kExited) return GraderFailure("ptxas", result, limits_.compile);
  std::string ignored;
  KG_ASSIGN_OR_RETURN(const sandbox::Result control, RunPtxas(kControlPtx, ignored));
  if (!control.succeeded()) return GraderFailure("ptxas", control, limits_.compile);
  compilation.finding = MakeFault(v1::VERDICT_COMPILE_ERROR, FirstError(log));
  return absl::OkStatus();
}

absl::StatusOr<Compilation> Compiler::CompileSubmission(const Source& source,
                                                        const std::vector<std::string>& types,
                                                        const std::string& declaration,
                                                        std::vector<std::string> options,
                                                        Route route) const {
  std::vector<std::string> parts = {target_.architecture(), absl::StrCat(route), source.file_name,
                                    source.text, declaration};
  parts.insert(parts.end(), options.begin(), options.end());
  const std::string key = CompileCache::KeyOf(parts);
  CompileCache& cache = route == Route::kNvcc ? *nvcc_cache_ : *cache_;
  if (std::optional<Compilation> known = cache.Find(key)) return *std::move(known);
  absl::StatusOr<Compilation> compilation =
      RuleOutTheHost([&] { return CompileAnew(source, types, declaration, options, route); });
  if (!compilation.ok()) {
    // A control is compiled next, to learn whose failure this is. It must really be compiled.
    cache_->Clear();
    nvcc_cache_->Clear();
  } else if (compilation->finding) {
    KG_RETURN_IF_ERROR(Explain(source, *compilation));
  } else {
    cache.Add(key, *compilation);
  }
  return compilation;
}

absl::StatusOr<Compilation> Compiler::RuleOutTheHost(
    const std::function<absl::StatusOr<Compilation>()>& compile) const {
  for (bool is_first = true;; is_first = false) {
    const absl::Time start = absl::Now();
    absl::StatusOr<Compilation> compilation = compile();
    if (absl::IsInternal(compilation.status())) {
      KG_RETURN_IF_ERROR(inventory_->Check(""));
      KG_ASSIGN_OR_RETURN(const TempDir folder, TempDir::Create());
      KG_RETURN_IF_ERROR(CheckRoomIn(folder.path()));
    }
    if (!compilation.ok() || !compilation->finding) return compilation;
    const std::string log = compilation->finding->message() + "\n" + compilation->diagnostics;
    KG_RETURN_IF_ERROR(inventory_->Check(UnopenedHeader(log)));
    // Trouble that has passed already shows only in a second try.
    if (!is_first || !(SuggestsHostTrouble(log) || inventory_->ChangedSince(start))) {
      return compilation;
    }
  }
}

absl::StatusOr<Compilation> Compiler::CompileAnew(const Source& source,
                                                  const std::vector<std::string>& types,
                                                  const std::string& declaration,
                                                  std::vector<std::string> options,
                                                  Route route) const {
  Compilation compilation;
  if (hip::IsAmd(target_)) {
    KG_ASSIGN_OR_RETURN(const Hiprtc hiprtc, FindHiprtc());
    KG_ASSIGN_OR_RETURN(compilation,
                        hiprtc.CompileSubmission(source, NativeEntryPointSource(types, declaration),
                                                 toolchain_.include, options));
  } else if (route == Route::kNvcc) {
    KG_ASSIGN_OR_RETURN(
        compilation, CompileWithNvcc(source, NativeEntryPointSource(types, declaration), options));
  } else {
    const Source whole = {source.text + EntryPointSource(types, declaration), source.file_name};
    // The first two options compile the launcher as device code, with its launches as calls.
    options.insert(options.begin(), {"-default-device", "-ewp", "-lineinfo", "-device-int128",
                                     "--pre-include=kernelgate/prelude.h"});
    KG_ASSIGN_OR_RETURN(compilation, Compile(whole, installation_.headers(), options));
  }
  return compilation;
}

absl::Status Compiler::Explain(const Source& source, Compilation& failed) const {
  if (!failed.whole_ptx.empty() || !failed.launcher.empty() || failed.diagnostics.empty()) {
    return absl::OkStatus();
  }
  ipc::Fault& fault = *failed.finding;
  if (const auto advice = LibraryAdvice(source, fault.message())) {
    fault = MakeFault(v1::VERDICT_COMPILE_ERROR, *advice);
    return absl::OkStatus();
  }
  const InstalledParts installed = {installation_.headers(), toolchain_.include,
                                    nvcc_.ok() ? (*nvcc_)->cutlass() : "", nvcc_.status()};
  KG_ASSIGN_OR_RETURN(const Finding unsupported, ExplainUnsupported(source, failed, installed));
  if (unsupported) {
    fault = *unsupported;
  } else {
    fault.mutable_message()->append(MissingHeaderHint(source, fault.message()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Compilation> Compiler::CompileTrusted(const Source& source) const {
  Compilation compilation;
  if (hip::IsAmd(target_)) {
    KG_ASSIGN_OR_RETURN(const Hiprtc hiprtc, FindHiprtc());
    KG_ASSIGN_OR_RETURN(compilation, hiprtc.CompileTrusted(source));
  } else {
    // Without fused multiply-adds, a seed gives the same inputs on every device.
    KG_ASSIGN_OR_RETURN(compilation, Compile(source, installation_.references(), {"-fmad=false"}));
  }
  if (!compilation.finding) return compilation;
  const std::string& log = compilation.diagnostics;
  return absl::InternalError(
      absl::StrCat(source.file_name, " does not compile:\n",
                   log.empty() ? Printable(compilation.finding->message()) : log));
}

absl::StatusOr<Recording> Compiler::RecordOnEmulator(
    const Compilation& compilation, const std::vector<ipc::RecordRequest::Call>& calls,
    std::string& output) const {
  ipc::RecordRequest request;
  request.set_whole_ptx(compilation.whole_ptx);
  request.set_cubin(compilation.code.cubin());
  *request.mutable_target() = target_;
  request.mutable_calls()->Add(calls.begin(), calls.end());
  sandbox::Command command = sandbox_.JobCommand("record");
  command.limits = limits_.record;
  KG_ASSIGN_OR_RETURN(const ipc::RecordReply reply,
                      RunJob<ipc::RecordReply>(sandbox_, command, request.SerializeAsString(),
                                               "solve", v1::VERDICT_LAUNCH_ERROR, &output));

  Recording recording = {FindingIn(reply),
                         {reply.plans().begin(), reply.plans().end()},
                         reply.lacks_function(),
                         reply.api_function()};
  if (!recording.finding && recording.plans.size() != calls.size()) {
    return absl::InternalError("the recorder returned the wrong number of plans");
  }
  return recording;
}

absl::StatusOr<Recording> Compiler::Record(
    const Compilation& compilation, const std::vector<ipc::RecordRequest::Call>& calls) const {
  std::string output;
  KG_ASSIGN_OR_RETURN(Recording recording,
                      compilation.launcher.empty()
                          ? RecordOnEmulator(compilation, calls, output)
                          : RecordNatively(sandbox_, installation_, target_, compilation, calls,
                                           limits_.record, output));
  if (recording.finding && !recording.api_function.empty()) {
    KG_ASSIGN_OR_RETURN(recording.finding,
                        ExplainMissingApiFunction(toolchain_.include, recording.api_function));
  }
  if (recording.finding && !output.empty()) {
    // An error-check macro prints its reason just before it exits.
    constexpr size_t kTail = 512;
    absl::StrAppend(
        recording.finding->mutable_message(), "\nsolve printed: ",
        absl::StripAsciiWhitespace(output.substr(output.size() - std::min(output.size(), kTail))));
  }
  return recording;
}

}  // namespace kernelgate
