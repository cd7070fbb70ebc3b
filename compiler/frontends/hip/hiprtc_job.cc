#include "compiler/frontends/hip/hiprtc_job.h"

#include <atomic>
#include <cstdlib>
#include <vector>

#include "base/files.h"
#include "base/shared_library.h"
#include "base/status_macros.h"
#include "compiler/frontends/hip/abi.h"
#include "compiler/frontends/hip/code_object.h"
#include "compiler/frontends/hip/metadata.h"
#include "devices/fault.h"

namespace kernelgate {
namespace hip {
namespace {

constexpr size_t kMaxRtcLogBytes = 64 << 10;
constexpr size_t kMaxCodeObjectBytes = 24 << 20;

// LLVM calls exit() on some sources, which must end the job as a crash does.
std::atomic<bool> inside_llvm = false;

struct Rtc {
  absl::Status Open(const std::string& path) {
    KG_ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open(path));
    absl::Status status;
#define KG_BIND(function, parameters) status.Update(library.Bind(#function, function));
    KG_HIPRTC_FUNCTIONS(KG_BIND)
#undef KG_BIND
    return status;
  }

  std::string Fetch(RtcResult (*get_size)(RtcProgram, size_t*),
                    RtcResult (*get_bytes)(RtcProgram, char*)) const {
    size_t size = 0;
    if (get_size(program, &size) != RtcResult::kSuccess || size == 0) return "";
    std::string bytes(size, '\0');
    return get_bytes(program, bytes.data()) == RtcResult::kSuccess ? bytes : "";
  }

  // NOLINTNEXTLINE(bugprone-macro-parentheses): declares a member.
#define KG_DECLARE(function, parameters) RtcResult(*function) parameters = nullptr;
  KG_HIPRTC_FUNCTIONS(KG_DECLARE)
#undef KG_DECLARE
  RtcProgram program = nullptr;  // The process ends with the job, and frees it.
};

absl::Status WriteBuiltinHeader(const std::string& builtins, const std::string& path) {
  KG_ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open(builtins));
  const char* text = nullptr;
  const unsigned* size = nullptr;
  KG_RETURN_IF_ERROR(library.Bind("__hipRTC_header", text));
  KG_RETURN_IF_ERROR(library.Bind("__hipRTC_header_size", size));
  return WriteFile(path, {text, *size});
}

// INVALID_ARGUMENT for what the source may have caused.
absl::Status CompileInto(const ipc::HiprtcRequest& request, ipc::CompileReply& reply) {
  Rtc rtc;
  KG_RETURN_IF_ERROR(rtc.Open(request.hiprtc()));
  if (!request.header_path().empty()) {
    KG_RETURN_IF_ERROR(WriteBuiltinHeader(request.builtins(), request.header_path()));
  }
  if (rtc.hiprtcCreateProgram(&rtc.program, request.source().c_str(), "source", 0, nullptr,
                              nullptr) != RtcResult::kSuccess) {
    return absl::InternalError("cannot create a program");
  }
  std::vector<const char*> options;
  for (const std::string& option : request.options()) options.push_back(option.c_str());
  std::atexit([] {
    if (inside_llvm) std::abort();
  });
  inside_llvm = true;
  const RtcResult result =
      rtc.hiprtcCompileProgram(rtc.program, request.options_size(), options.data());
  inside_llvm = false;
  const std::string log = rtc.Fetch(rtc.hiprtcGetProgramLogSize, rtc.hiprtcGetProgramLog);
  reply.set_log(log.substr(0, std::min(log.find('\0'), kMaxRtcLogBytes)));
  if (result != RtcResult::kSuccess) return absl::InvalidArgumentError("");

  ipc::Module module;
  module.set_cubin(rtc.Fetch(rtc.hiprtcGetCodeSize, rtc.hiprtcGetCode));
  if (module.cubin().size() > kMaxCodeObjectBytes) {
    return absl::InvalidArgumentError("the code object is larger than the limit of 24 MiB");
  }
  KG_RETURN_IF_ERROR(ReadKernels(request.comgr(), module.cubin(), *module.mutable_symbols()));
  KG_RETURN_IF_ERROR(ReadVariables(module));
  *reply.mutable_module() = std::move(module);
  return absl::OkStatus();
}

}  // namespace
}  // namespace hip

ipc::CompileReply HiprtcJob(const ipc::HiprtcRequest& request) {
  ipc::CompileReply reply;
  const absl::Status status = hip::CompileInto(request, reply);
  if (absl::IsInvalidArgument(status)) {
    *reply.mutable_fault() = MakeFault(v1::VERDICT_COMPILE_ERROR, std::string(status.message()));
  } else if (!status.ok()) {
    reply.set_error(std::string(status.message()));
  }
  return reply;
}

}  // namespace kernelgate
