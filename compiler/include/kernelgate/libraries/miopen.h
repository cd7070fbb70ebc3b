// MIOpen.

#pragma once

#include <hip/hip_runtime_api.h>

#include "common.h"

KG_HANDLE(miopenHandle_t);
KG_HANDLE(miopenActivationDescriptor_t);
KG_HANDLE(miopenConvolutionDescriptor_t);
KG_HANDLE(miopenPoolingDescriptor_t);
KG_HANDLE(miopenTensorDescriptor_t);

enum miopenStatus_t {
  miopenStatusSuccess,
  miopenStatusNotInitialized,
  miopenStatusInvalidValue,
  miopenStatusBadParm,
  miopenStatusAllocFailed,
  miopenStatusInternalError,
  miopenStatusNotImplemented,
  miopenStatusUnknownError,
  miopenStatusUnsupportedOp
};
enum miopenDataType_t {
  miopenHalf,
  miopenFloat,
  miopenInt32,
  miopenInt8,
  miopenBFloat16,
  miopenDouble
};

inline const char* miopenGetErrorString(miopenStatus_t) { return KG_NO_LIBRARY; }
