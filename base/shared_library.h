// A library opened at run time, so that one binary serves machines with and without it.

#ifndef KERNELGATE_BASE_SHARED_LIBRARY_H_
#define KERNELGATE_BASE_SHARED_LIBRARY_H_

#include <dlfcn.h>

#include <string>

#include "absl/status/statusor.h"

namespace kernelgate {

// Never unloads: the NVIDIA libraries do not survive it.
class SharedLibrary {
 public:
  static absl::StatusOr<SharedLibrary> Open(const std::string& path) {
    void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) return absl::UnavailableError(dlerror());
    return SharedLibrary(handle);
  }

  template <typename Function>
  absl::Status Bind(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(dlsym(handle_, name));
    return function == nullptr ? absl::UnavailableError(dlerror()) : absl::OkStatus();
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* handle_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_SHARED_LIBRARY_H_
