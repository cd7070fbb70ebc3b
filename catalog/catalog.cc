#include "catalog/catalog.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "base/log.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "catalog/shared_code.h"
#include "catalog/task_folder.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<std::vector<std::string>> TaskFoldersIn(const fs::path& folder) {
  std::error_code error;
  std::vector<std::string> found;
  if (IsTaskFolder(folder)) {
    // Its name may hide behind a dot or a last slash.
    found.push_back((fs::absolute(folder, error) / "").lexically_normal().parent_path());
  } else {
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      if (IsTaskFolder(entry.path())) found.push_back(entry.path());
    }
  }
  if (error) return absl::FailedPreconditionError(folder.string() + ": " + error.message());
  // Should two folders have one printable name, every process keeps the same one.
  std::sort(found.begin(), found.end());
  return found;
}

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

class Catalog::Entry {
 public:
  Entry(std::string folder, std::shared_ptr<const SharedCode> shared)
      : folder_(std::move(folder)), shared_(std::move(shared)) {}

  absl::StatusOr<const Task*> Get() {
    const absl::MutexLock lock(&mutex_);
    if (task_ == nullptr) {
      KG_ASSIGN_OR_RETURN(Task task, ReadTaskFolder(folder_, *shared_));
      task_ = std::make_unique<const Task>(std::move(task));
    }
    return task_.get();
  }

  void LogOnce(const std::string& name, const absl::Status& mistake) {
    const absl::MutexLock lock(&mutex_);
    if (std::exchange(logged_, mistake) == mistake) return;
    Log(Severity::kWarning, "task_left_out",
        absl::StrCat("the task ", name, " is left out: ", mistake.message()), {{"task", name}});
  }

 private:
  const std::string folder_;
  const std::shared_ptr<const SharedCode> shared_;
  absl::Mutex mutex_;
  std::unique_ptr<const Task> task_ ABSL_GUARDED_BY(mutex_);
  absl::Status logged_ ABSL_GUARDED_BY(mutex_);
};

absl::StatusOr<Catalog> Catalog::Load(const fs::path& folder, const fs::path& references) {
  KG_ASSIGN_OR_RETURN(SharedCode code, SharedCode::Read(references));
  const auto shared = std::make_shared<const SharedCode>(std::move(code));
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> folders, TaskFoldersIn(folder));
  Catalog catalog;
  for (const std::string& one : folders) {
    catalog.entries_[TaskNameOf(one)] = std::make_shared<Entry>(one, shared);
  }
  return catalog;
}

void Catalog::Add(Catalog other) {
  other.entries_.merge(entries_);
  entries_ = std::move(other.entries_);
}

std::map<std::string, const Task&> Catalog::tasks(absl::string_view first, size_t most) const {
  std::map<std::string, const Task&> sound;
  for (auto next = entries_.lower_bound(std::string(first));
       next != entries_.end() && sound.size() < most; ++next) {
    const auto& [name, entry] = *next;
    if (const absl::StatusOr<const Task*> task = entry->Get(); task.ok()) {
      sound.emplace(name, **task);
    } else {
      entry->LogOnce(name, task.status());
    }
  }
  return sound;
}

absl::Status Catalog::CheckAll() const {
  for (const auto& [name, entry] : entries_) KG_RETURN_IF_ERROR(entry->Get().status());
  return absl::OkStatus();
}

absl::StatusOr<const Task*> Catalog::Find(absl::string_view name) const {
  if (const auto found = entries_.find(std::string(name)); found != entries_.end()) {
    return found->second->Get();
  }
  const std::string shown = Printable(name, 64);
  std::string hint = "; `kernelgate tasks` lists them";
  size_t least = 4;
  for (const auto& [known, entry] : entries_) {
    const size_t distance = EditDistance(absl::AsciiStrToLower(shown), known);
    if (distance >= least) continue;
    least = distance;
    hint = "; did you mean " + known + "?";
  }
  return absl::NotFoundError(absl::StrCat("there is no task \"", shown, "\"", hint));
}

}  // namespace kernelgate
