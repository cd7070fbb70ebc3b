// The headers in this folder stand in for those of libraries that a submission cannot call. They
// have the types and constants that a check macro or a leftover variable names, and no function
// that does any work. See compiler/source/library_headers.h.

#pragma once

#include <cuda_runtime.h>
#include <library_types.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define KG_HANDLE(name) typedef struct name##_object* name
#define KG_NO_LIBRARY "the library cannot be called"
