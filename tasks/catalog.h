// The tasks, loaded from a folder of folders.

#ifndef KERNELGATE_TASKS_CATALOG_H_
#define KERNELGATE_TASKS_CATALOG_H_

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "tasks/task.h"

namespace kernelgate {

// Immutable.
class Catalog {
 public:
  // Loads each subfolder that has a task.textproto. `references` holds the code that references
  // share, which is part of every version. One bad task fails the whole load.
  static absl::StatusOr<Catalog> Load(const std::filesystem::path& folder,
                                      const std::filesystem::path& references);

  const std::map<std::string, Task>& tasks() const { return tasks_; }

  // NOT_FOUND suggests the nearest name.
  absl::StatusOr<const Task*> Find(absl::string_view name) const;

 private:
  std::map<std::string, Task> tasks_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TASKS_CATALOG_H_
