// The latest programs of one frontend, for an answer that comes again: a base, or a `fresh` one.

#ifndef KERNELGATE_COMPILER_FRONTENDS_CPP_COMPILE_CACHE_H_
#define KERNELGATE_COMPILER_FRONTENDS_CPP_COMPILE_CACHE_H_

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "compiler/frontends/cpp/cpp_program.h"

namespace kernelgate {

// Thread-safe. It holds code and never plans, which depend on the secret shapes.
class CompileCache {
 public:
  explicit CompileCache(size_t most_entries = 32, size_t most_bytes = size_t{64} << 20)
      : most_entries_(most_entries), most_bytes_(most_bytes) {}

  // `parts` are all that decides the result.
  static std::string KeyOf(const std::vector<std::string>& parts);

  std::optional<CppProgram> Find(const std::string& key);
  // Drops those that were used longest ago.
  void Add(const std::string& key, const CppProgram& program);

 private:
  struct Entry {
    std::string key;
    CppProgram program;
    size_t bytes;
  };

  const size_t most_entries_;
  const size_t most_bytes_;
  absl::Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);  // The latest first.
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_CPP_COMPILE_CACHE_H_
