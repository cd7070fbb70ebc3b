// The tasks, loaded from a folder of folders.

#ifndef KERNELGATE_CATALOG_CATALOG_H_
#define KERNELGATE_CATALOG_CATALOG_H_

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/task.h"

namespace kernelgate {

class Catalog {
 public:
  // Loads each subfolder that has a task.textproto, or the folder itself if it has one.
  // `references` holds the code that references share, and what a task uses of it is part of its
  // version. One bad task fails the whole load.
  static absl::StatusOr<Catalog> Load(const std::filesystem::path& folder,
                                      const std::filesystem::path& references);

  // A task of `other` replaces one of the same name, so that a new built-in task never hides a
  // user's own.
  void Add(Catalog other);

  const std::map<std::string, Task>& tasks() const { return tasks_; }

  // NOT_FOUND suggests the nearest name.
  absl::StatusOr<const Task*> Find(absl::string_view name) const;

 private:
  std::map<std::string, Task> tasks_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_CATALOG_H_
