// The parts of hipRTC and of the code object manager (comgr) that kernelgate uses.
// tests/hip_abi/check.cc holds them against the libraries' own headers.

#ifndef KERNELGATE_COMPILER_FRONTENDS_HIP_ABI_H_
#define KERNELGATE_COMPILER_FRONTENDS_HIP_ABI_H_

#include <cstddef>
#include <cstdint>

namespace kernelgate::hip {

enum class RtcResult { kSuccess = 0 };
using RtcProgram = struct OpaqueRtcProgram*;

enum class ComgrStatus { kSuccess = 0 };
enum class ComgrKind { kExecutable = 8 };
struct ComgrData {
  uint64_t handle = 0;
};
struct ComgrNode {
  uint64_t handle = 0;
};

}  // namespace kernelgate::hip

// X(name, parameters), for functions that return an RtcResult and a ComgrStatus.
// clang-format off
#define KG_HIPRTC_FUNCTIONS(X) \
  X(hiprtcCompileProgram, (RtcProgram, int, const char**)) \
  X(hiprtcCreateProgram, (RtcProgram*, const char*, const char*, int, const char**, const char**)) \
  X(hiprtcGetCode, (RtcProgram, char*)) \
  X(hiprtcGetCodeSize, (RtcProgram, size_t*)) \
  X(hiprtcGetProgramLog, (RtcProgram, char*)) \
  X(hiprtcGetProgramLogSize, (RtcProgram, size_t*))

#define KG_COMGR_FUNCTIONS(X) \
  X(amd_comgr_create_data, (ComgrKind, ComgrData*)) \
  X(amd_comgr_get_data_metadata, (ComgrData, ComgrNode*)) \
  X(amd_comgr_get_metadata_list_size, (ComgrNode, size_t*)) \
  X(amd_comgr_get_metadata_string, (ComgrNode, size_t*, char*)) \
  X(amd_comgr_index_list_metadata, (ComgrNode, size_t, ComgrNode*)) \
  X(amd_comgr_metadata_lookup, (ComgrNode, const char*, ComgrNode*)) \
  X(amd_comgr_set_data, (ComgrData, size_t, const char*))
// clang-format on

#endif  // KERNELGATE_COMPILER_FRONTENDS_HIP_ABI_H_
