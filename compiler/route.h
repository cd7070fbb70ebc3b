// The ways from source to machine code.

#ifndef KERNELGATE_COMPILER_ROUTE_H_
#define KERNELGATE_COMPILER_ROUTE_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace kernelgate {

enum class Route { kAuto, kNvrtc, kNvcc, kHiprtc, kStrict };

// As in GradeSourceRequest.route. INVALID_ARGUMENT for any other name.
absl::StatusOr<Route> ParseRoute(absl::string_view name);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_ROUTE_H_
