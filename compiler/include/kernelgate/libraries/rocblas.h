// rocBLAS.

#pragma once

#include <hip/hip_runtime_api.h>

#include "common.h"

KG_HANDLE(rocblas_handle);
using rocblas_int = int;

enum rocblas_status {
  rocblas_status_success,
  rocblas_status_invalid_handle,
  rocblas_status_not_implemented,
  rocblas_status_invalid_pointer,
  rocblas_status_invalid_size,
  rocblas_status_memory_error,
  rocblas_status_internal_error,
  rocblas_status_perf_degraded,
  rocblas_status_size_query_mismatch,
  rocblas_status_size_increased,
  rocblas_status_size_unchanged,
  rocblas_status_invalid_value,
  rocblas_status_continue,
  rocblas_status_check_numerics_fail,
  rocblas_status_excluded_from_build,
  rocblas_status_arch_mismatch
};
enum rocblas_operation {
  rocblas_operation_none,
  rocblas_operation_transpose,
  rocblas_operation_conjugate_transpose
};

inline const char* rocblas_status_to_string(rocblas_status) { return KG_NO_LIBRARY; }
