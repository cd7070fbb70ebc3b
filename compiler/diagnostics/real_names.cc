#include "compiler/diagnostics/real_names.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "compiler/source/source.h"

namespace kernelgate {
namespace {

// Each list is of words. One that ends in a slash stands for all that is in that folder.

constexpr char kRocmNames[] =
#include "compiler/diagnostics/rocm_names.inc"
    ;

constexpr char kLibraryMembers[] = R"(
ArgMax ArgMin BlockAdjacentDifference BlockDiscontinuity BlockExchange BlockHistogram BlockLoad
BlockMergeSort BlockRadixRank BlockRadixSort BlockReduce BlockScan BlockShuffle BlockStore
DeviceHistogram DeviceMergeSort DevicePartition DeviceRadixSort DeviceReduce DeviceRunLengthEncode
DeviceScan DeviceSegmentedRadixSort DeviceSegmentedReduce DeviceSegmentedSort DeviceSelect
DoubleBuffer KeyValuePair Max Min Sum WarpExchange WarpLoad WarpMergeSort WarpReduce WarpScan
WarpStore accumulator col_major fill_fragment fragment load_matrix_sync matrix_a matrix_b mma_sync
row_major store_matrix_sync coalesced_group coalesced_threads exclusive_scan greater grid_group
inclusive_scan less plus reduce sync this_grid this_thread_block thread_block thread_block_tile
thread_group tiled_partition
)";

constexpr char kRocmHeaderNames[] = R"(
hip/channel_descriptor.h hip/device_functions.h hip/driver_types.h hip/hip_bf16.h
hip/hip_bfloat16.h hip/hip_common.h hip/hip_complex.h hip/hip_cooperative_groups.h
hip/hip_deprecated.h hip/hip_ext.h hip/hip_ext_ocp.h hip/hip_fp16.h hip/hip_fp4.h hip/hip_fp6.h
hip/hip_fp8.h hip/hip_gl_interop.h hip/hip_hcc.h hip/hip_math_constants.h hip/hip_profile.h
hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_texture_types.h hip/hip_vector_types.h
hip/hip_version.h hip/hiprtc.h hip/library_types.h hip/linker_types.h hip/math_functions.h
hip/surface_types.h hip/texture_types.h hip/amd_detail/ hip/nvidia_detail/
hip/cooperative_groups/hip_reduce.h hipcub/hipcub.hpp hipcub/hipcub_version.hpp hipfft/hipfft.h
hiprand/hiprand.h hiprand/hiprand_kernel.h hiprand_kernel.h hipsolver/hipsolver.h
hipsparse/hipsparse.h hipsparselt/hipsparselt.h hiptensor/hiptensor.hpp rccl/rccl.h rocfft/rocfft.h
rocrand/rocrand.h rocrand/rocrand_kernel.h rocsolver/rocsolver.h rocsparse/rocsparse.h
roctracer/roctx.h rocm-core/rocm_version.h rocprim/rocprim.hpp rocprim/functional.hpp
rocprim/intrinsics.hpp rocprim/types.hpp rocprim/block/ rocprim/device/ rocprim/intrinsics/
rocprim/iterator/ rocprim/thread/ rocprim/warp/ rocwmma/rocwmma.hpp rocwmma/rocwmma_coop.hpp
rocwmma/rocwmma_transforms.hpp rocwmma/rocwmma-version.hpp rocwmma/internal/ ck/ck.hpp
ck/stream_config.hpp ck/host_utility/ ck/library/ ck/tensor/ ck/tensor_description/
ck/tensor_operation/ ck/utility/ ck/wrapper/ ck_tile/core.hpp ck_tile/host.hpp ck_tile/core/
ck_tile/host/ ck_tile/ops/
)";

constexpr char kCutlassHeaderNames[] = R"(
cute/algorithm/ cute/arch/ cute/atom/ cute/config.hpp cute/container/ cute/int_tuple.hpp
cute/layout.hpp cute/layout_composed.hpp cute/numeric/ cute/pointer.hpp cute/pointer_base.hpp
cute/pointer_flagged.hpp cute/pointer_sparse.hpp cute/pointer_swizzle.hpp cute/stride.hpp
cute/swizzle.hpp cute/swizzle_layout.hpp cute/tensor.hpp cute/tensor_impl.hpp cute/tensor_zip.hpp
cute/underscore.hpp cute/util/ cutlass/aligned_buffer.h cutlass/arch/ cutlass/array.h
cutlass/array_planar_complex.h cutlass/array_subbyte.h cutlass/barrier.h cutlass/bfloat16.h
cutlass/blas3.h cutlass/blas3_types.h cutlass/block_striped.h cutlass/cluster_launch.hpp
cutlass/complex.h cutlass/constants.h cutlass/conv/ cutlass/coord.h cutlass/core_io.h
cutlass/cuda_host_adapter.hpp cutlass/cutlass.h cutlass/detail/ cutlass/device_kernel.h
cutlass/epilogue/ cutlass/exmy_base.h cutlass/experimental/ cutlass/fast_math.h cutlass/float8.h
cutlass/float_subbyte.h cutlass/floating_point_nvrtc.h cutlass/functional.h cutlass/gemm/
cutlass/gemm_coord.h cutlass/gemm_coord.hpp cutlass/half.h cutlass/integer_subbyte.h
cutlass/kernel_hardware_info.h cutlass/kernel_hardware_info.hpp cutlass/kernel_launch.h
cutlass/layout/ cutlass/matrix.h cutlass/matrix_coord.h cutlass/matrix_shape.h
cutlass/numeric_conversion.h cutlass/numeric_size.h cutlass/numeric_types.h cutlass/pipeline/
cutlass/pitch_linear_coord.h cutlass/platform/ cutlass/predicate_vector.h cutlass/quaternion.h
cutlass/real.h cutlass/reduction/ cutlass/relatively_equal.h cutlass/semaphore.h
cutlass/subbyte_reference.h cutlass/tensor_coord.h cutlass/tensor_ref.h
cutlass/tensor_ref_planar_complex.h cutlass/tensor_view.h cutlass/tensor_view_planar_complex.h
cutlass/tfloat32.h cutlass/thread/ cutlass/trace.h cutlass/transform/ cutlass/uint128.h
cutlass/uint256.h cutlass/version.h cutlass/wmma_array.h cutlass/workspace.h cutlass/util/
)";

bool IsListed(absl::string_view list, const std::string& name) {
  const auto words = absl::StrSplit(list, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  return std::any_of(words.begin(), words.end(), [&name](absl::string_view word) {
    return word.back() == '/' ? absl::StartsWith(name, word) : name == word;
  });
}

bool IsHeaderIn(const std::filesystem::path& folder, const std::string& name) {
  std::error_code error;
  return !name.starts_with('/') && !absl::StrContains(name, "..") &&
         std::filesystem::is_regular_file(folder / name, error);
}

}  // namespace

bool LooksLikeApiName(const std::string& name) {
  for (const std::string_view prefix : {"cu", "cuda", "__cuda", "hip", "__hip"}) {
    if (name.starts_with(prefix) && absl::ascii_isupper(name[prefix.size()])) return true;
  }
  return name.starts_with("__builtin_amdgcn_");
}

absl::StatusOr<bool> IsCudaName(const std::filesystem::path& toolkit, const std::string& name) {
  for (const char* header :
       {"cuda_runtime_api.h", "driver_types.h", "cuda_runtime.h", "cuda_device_runtime_api.h",
        "library_types.h", "cuda.h", "cuComplex.h"}) {
    const absl::StatusOr<std::string> text = ReadFile(toolkit / header);
    if (!text.ok()) return absl::UnavailableError(text.status().message());
    if (absl::StrContains(*text, name) && Source{*text, ""}.Words().contains(name)) return true;
  }
  // Their header is not in every toolkit.
  return name == "cudaProfilerStart" || name == "cudaProfilerStop";
}

bool IsRocmName(const std::string& name) { return IsListed(kRocmNames, name); }

bool IsLibraryMember(const std::string& name) { return IsListed(kLibraryMembers, name); }

bool IsRocmHeader(const std::filesystem::path& toolkit, const std::string& name) {
  // hipCUB has CUB's files.
  absl::string_view stem = name;
  if (absl::ConsumePrefix(&stem, "hipcub/") && absl::ConsumeSuffix(&stem, ".hpp") &&
      IsHeaderIn(toolkit / "cccl/cub", std::string(stem) + ".cuh")) {
    return true;
  }
  return IsListed(kRocmHeaderNames, name);
}

bool IsCutlassHeader(const std::filesystem::path& cutlass, const std::string& name) {
  if (cutlass.empty()) return IsListed(kCutlassHeaderNames, name);
  return IsHeaderIn(cutlass / "include", name) || IsHeaderIn(cutlass / "tools/util/include", name);
}

bool IsToolkitHeader(const std::filesystem::path& toolkit, const std::string& name) {
  return IsHeaderIn(toolkit, name) || IsHeaderIn(toolkit / "cccl", name);
}

}  // namespace kernelgate
