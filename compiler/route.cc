#include "compiler/route.h"

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kernelgate {

absl::StatusOr<Route> ParseRoute(absl::string_view name) {
  if (name.empty()) return Route::kAuto;
  if (name == "nvrtc") return Route::kNvrtc;
  if (name == "nvcc") return Route::kNvcc;
  if (name == "hiprtc") return Route::kHiprtc;
  if (name == "strict") return Route::kStrict;
  return absl::InvalidArgumentError(
      absl::StrCat("there is no route \"", Printable(name, 64),
                   "\"; the routes are nvrtc, nvcc and hiprtc, or strict"));
}

}  // namespace kernelgate
