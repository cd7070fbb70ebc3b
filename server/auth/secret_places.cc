#include "server/auth/secret_places.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "compiler/toolchain/readable_folders.h"

namespace kernelgate {

absl::Status CheckSecretsAreHidden(const ServerOptions& options) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  std::vector<std::pair<const char*, std::filesystem::path>> secrets = {
      {"the database", options.database},
      {"the TLS key", options.tls_key},
      {"the broker's password file", options.broker.password_file},
      {"the broker's credentials file", options.broker.credentials_file},
      {"the key for the broker", options.broker.key},
      {"$TMPDIR", TempDir::Parent()}};
  for (const std::filesystem::path& folder : options.task_folders) {
    secrets.emplace_back("the folder of tasks", folder);
    // Each task in it may be a link.
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      if (Exists(entry.path() / "task.textproto")) secrets.emplace_back("the task", entry.path());
    }
  }
  const std::vector<std::filesystem::path> readable = FoldersThatCompilersRead(installation);
  for (const auto& [what, path] : secrets) {
    const auto folder = path.empty() ? std::nullopt : FolderThatExposes(readable, path);
    if (!folder) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(what, ", ", path.string(), ", can be read through ", folder->string(),
                     ", so any submission could #include it; move it elsewhere"));
  }
  return absl::OkStatus();
}

}  // namespace kernelgate
