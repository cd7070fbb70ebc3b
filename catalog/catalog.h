// The tasks that a process knows, by name.

#ifndef KERNELGATE_CATALOG_CATALOG_H_
#define KERNELGATE_CATALOG_CATALOG_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "catalog/task.h"

namespace kernelgate {

// The names are fixed when the catalog is made, but a task's files are read only when it is first
// asked for. From then on the task never changes, and it lives as long as the catalog or any copy
// of it. A task with a mistake is read anew each time, so it works as soon as it is mended, and it
// never affects another task.
//
// The const methods are thread-safe, and reading one task holds up no other.
class Catalog {
 public:
  // Lists each subfolder that has a task.textproto, or takes the folder itself if it has one.
  // `references` holds the code that references share, and what a task uses of it is part of its
  // version. FAILED_PRECONDITION if either folder cannot be listed.
  static absl::StatusOr<Catalog> Load(const std::filesystem::path& folder,
                                      const std::filesystem::path& references);

  // A task of `other` replaces one of the same name, even if it has a mistake, so that a built-in
  // task never answers for a user's own.
  void Add(Catalog other);

  // How many names there are, with those of tasks that have a mistake.
  size_t size() const { return entries_.size(); }

  // NOT_FOUND suggests the nearest name. INVALID_ARGUMENT is a mistake in the task, with its file
  // and line. RESOURCE_EXHAUSTED means that the machine could not open the files just now.
  absl::StatusOr<const Task*> Find(absl::string_view name) const;

  // Reads and returns the first `most` tasks from the name `first` on. It leaves out any that Find
  // refuses, and logs each such mistake the first time that it meets it.
  std::map<std::string, const Task&> tasks(absl::string_view first = "",
                                           size_t most = SIZE_MAX) const;

  // Reads every task, and returns the first error that Find gives.
  absl::Status CheckAll() const;

 private:
  class Entry;

  std::map<std::string, std::shared_ptr<Entry>> entries_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_CATALOG_H_
