#include "tasks/catalog.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "tasks/definition.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kVersionDigits = 16;

absl::StatusOr<std::set<fs::path>> List(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder, error)) paths.insert(entry.path());
  if (error) return absl::FailedPreconditionError(folder.string() + ": " + error.message());
  return paths;
}

absl::StatusOr<std::string> HashSharedCode(const fs::path& references) {
  KG_ASSIGN_OR_RETURN(const std::set<fs::path> files, List(references));
  std::string hashes;
  for (const fs::path& file : files) {
    if (file.extension() != ".cu" && file.extension() != ".cuh" && file.extension() != ".h")
      continue;
    KG_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    hashes += Sha256(text);
  }
  return hashes;
}

absl::StatusOr<Task> LoadTask(const fs::path& folder, const std::string& shared_hash) {
  Task task;
  task.name = folder.filename();
  const fs::path file = folder / "task.textproto";
  KG_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  KG_ASSIGN_OR_RETURN(task.reference_source, ReadFile(folder / "reference.cu"));
  KG_ASSIGN_OR_RETURN(task.naive_source, ReadFile(folder / "naive.cu"));
  absl::StatusOr<v1::TaskDefinition> definition = ParseDefinition(text);
  if (!definition.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat(file.string(), ": ", definition.status().message()));
  }
  task.definition = *std::move(definition);
  task.version =
      Sha256(Sha256(text) + Sha256(task.reference_source) + shared_hash).substr(0, kVersionDigits);
  return task;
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

absl::StatusOr<Catalog> Catalog::Load(const fs::path& folder, const fs::path& references) {
  KG_ASSIGN_OR_RETURN(const std::string shared_hash, HashSharedCode(references));
  KG_ASSIGN_OR_RETURN(const std::set<fs::path> entries, List(folder));
  Catalog catalog;
  for (const fs::path& entry : entries) {
    if (!Exists(entry / "task.textproto")) continue;
    KG_ASSIGN_OR_RETURN(catalog.tasks_[entry.filename()], LoadTask(entry, shared_hash));
  }
  return catalog;
}

absl::StatusOr<const Task*> Catalog::Find(absl::string_view name) const {
  if (const auto found = tasks_.find(std::string(name)); found != tasks_.end()) {
    return &found->second;
  }
  const std::string shown = Printable(name, 64);
  std::string hint = "; `kernelgate tasks` lists them";
  size_t least = 4;
  for (const auto& [known, task] : tasks_) {
    const size_t distance = EditDistance(absl::AsciiStrToLower(shown), known);
    if (distance >= least) continue;
    least = distance;
    hint = "; did you mean " + known + "?";
  }
  return absl::NotFoundError(absl::StrCat("there is no task \"", shown, "\"", hint));
}

}  // namespace kernelgate
