#include "catalog/catalog.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "catalog/definition.h"
#include "catalog/shared_code.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kVersionDigits = 16;
constexpr char kDefinitionFile[] = "task.textproto";

absl::StatusOr<std::set<fs::path>> List(const fs::path& folder) {
  std::error_code error;
  std::set<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder, error)) paths.insert(entry.path());
  if (error) return absl::FailedPreconditionError(folder.string() + ": " + error.message());
  return paths;
}

absl::StatusOr<std::string> ReadText(const fs::path& file) {
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  return DecodeText(bytes, file);
}

absl::StatusOr<Task> LoadTask(const fs::path& folder, const SharedCode& shared) {
  Task task;
  task.name = Printable(folder.filename().native());
  task.folder = folder;
  const fs::path file = folder / kDefinitionFile;
  KG_ASSIGN_OR_RETURN(const std::string text, ReadText(file));
  absl::StatusOr<v1::TaskDefinition> definition = ParseDefinition(text, &task.function_lines);
  if (!definition.ok()) {
    return absl::FailedPreconditionError(absl::StrCat(
        file.string(), ":", absl::StripPrefix(definition.status().message(), "line ")));
  }
  task.definition = *std::move(definition);
  KG_ASSIGN_OR_RETURN(task.reference_source, ReadText(folder / "reference.cu"));
  KG_ASSIGN_OR_RETURN(task.naive_source, ReadText(folder / "naive.cu"));
  if (Exists(folder / "pytorch.py")) {
    KG_ASSIGN_OR_RETURN(task.pytorch_source, ReadText(folder / "pytorch.py"));
  }
  task.version =
      Sha256(Sha256(text) + Sha256(task.reference_source) + shared.HashFor(task.reference_source))
          .substr(0, kVersionDigits);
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
  KG_ASSIGN_OR_RETURN(const SharedCode shared, SharedCode::Read(references));
  KG_ASSIGN_OR_RETURN(std::set<fs::path> entries, List(folder));
  if (Exists(folder / kDefinitionFile)) {
    // Its name may hide behind a dot or a last slash.
    std::error_code ignored;
    entries = {(fs::absolute(folder, ignored) / "").lexically_normal().parent_path()};
  }
  Catalog catalog;
  for (const fs::path& entry : entries) {
    if (!Exists(entry / kDefinitionFile)) continue;
    KG_ASSIGN_OR_RETURN(Task task, LoadTask(entry, shared));
    const std::string name = task.name;
    catalog.tasks_[name] = std::move(task);
  }
  return catalog;
}

void Catalog::Add(Catalog other) {
  other.tasks_.merge(tasks_);
  tasks_ = std::move(other.tasks_);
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
