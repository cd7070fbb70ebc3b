#include "catalog/task_folder.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "catalog/definition.h"

namespace kernelgate {
namespace {

constexpr size_t kVersionDigits = 16;
constexpr char kDefinitionFile[] = "task.textproto";

absl::StatusOr<std::string> ReadText(const std::filesystem::path& file) {
  const absl::StatusOr<std::string> bytes = ReadFile(file);
  if (bytes.ok()) return DecodeText(*bytes, file);
  if (absl::IsResourceExhausted(bytes.status())) return bytes.status();
  return absl::InvalidArgumentError(bytes.status().message());
}

absl::StatusOr<std::string> ReadTextIfThere(const std::filesystem::path& file) {
  return Exists(file) ? ReadText(file) : std::string();
}

}  // namespace

bool IsTaskFolder(const std::filesystem::path& folder) { return Exists(folder / kDefinitionFile); }

std::string TaskNameOf(const std::filesystem::path& folder) {
  return Printable(folder.filename().native());
}

absl::StatusOr<Task> ReadTaskFolder(const std::filesystem::path& folder, const SharedCode& shared) {
  Task task;
  task.name = TaskNameOf(folder);
  task.folder = folder;
  const std::filesystem::path file = folder / kDefinitionFile;
  KG_ASSIGN_OR_RETURN(const std::string text, ReadText(file));
  absl::StatusOr<v1::TaskDefinition> definition = ParseDefinition(text, &task.function_lines);
  if (!definition.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        file.string(), ":", absl::StripPrefix(definition.status().message(), "line ")));
  }
  task.definition = *std::move(definition);
  KG_ASSIGN_OR_RETURN(task.reference_source, ReadText(folder / "reference.cu"));
  KG_ASSIGN_OR_RETURN(task.naive_source, ReadTextIfThere(folder / "naive.cu"));
  KG_ASSIGN_OR_RETURN(task.pytorch_source, ReadTextIfThere(folder / "pytorch.py"));
  const std::string shared_hash =
      shared.HashFor(IncludesForTypes(task.definition) + task.reference_source);
  task.version =
      Sha256(Sha256(text) + Sha256(task.reference_source) + shared_hash).substr(0, kVersionDigits);
  return task;
}

}  // namespace kernelgate
