// Early returns for absl::Status and absl::StatusOr.

#ifndef KERNELGATE_BASE_STATUS_MACROS_H_
#define KERNELGATE_BASE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define KG_RETURN_IF_ERROR(expression)            \
  do {                                            \
    const absl::Status& kg_status = (expression); \
    if (!kg_status.ok()) return kg_status;        \
  } while (false)

#define KG_CONCAT_TOKENS(a, b) a##b
#define KG_CONCAT(a, b) KG_CONCAT_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define KG_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return result.status();                 \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define KG_ASSIGN_OR_RETURN(target, expression) \
  KG_ASSIGN_OR_RETURN_VIA(KG_CONCAT(kg_result_, __COUNTER__), target, expression)

#endif  // KERNELGATE_BASE_STATUS_MACROS_H_
