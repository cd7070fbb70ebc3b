// Integer arithmetic over a problem's dimensions, as task definitions write it.

#ifndef KERNELGATE_CATALOG_EXPRESSION_H_
#define KERNELGATE_CATALOG_EXPRESSION_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate {

// Numbers, names, + - * / and parentheses. INVALID_ARGUMENT for anything else, and for overflow or
// division by zero.
absl::StatusOr<int64_t> EvaluateExpression(absl::string_view text, const v1::Problem& problem);

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_EXPRESSION_H_
