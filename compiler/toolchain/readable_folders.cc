#include "compiler/toolchain/readable_folders.h"

#include "compiler/frontends/built_in.h"
#include "compiler/toolchain/toolchain.h"
#include "sandbox/jail.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

// Where a file that is made at `path` would lie. Unlike weakly_canonical, it follows a last link
// whose target does not exist yet.
fs::path RealPlaceOf(fs::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  path = fs::absolute(path, error);
  for (int links = 0; links < kMaxLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  const fs::path real = fs::weakly_canonical(path, error);
  return error ? path : real;
}

// Landlock's rules are for inodes, so a folder that is mounted in a second place is open there too.
bool LiesBelow(fs::path place, const fs::path& folder) {
  const fs::path real_folder = RealPlaceOf(folder);
  for (std::error_code error;; place = place.parent_path()) {
    if (place == real_folder || fs::equivalent(place, folder, error)) return true;
    if (!place.has_relative_path()) return false;
  }
}

bool HasHardLinkIn(const fs::path& file, const fs::path& folder) {
  std::error_code error;
  if (!fs::is_regular_file(file, error) || fs::hard_link_count(file, error) < 2) return false;
  constexpr auto kOptions = fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder, kOptions, error), end; entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (!entry->is_symlink(ignored) && fs::equivalent(*entry, file, ignored)) return true;
  }
  return false;
}

}  // namespace

std::vector<fs::path> FoldersThatCompilersRead(const Installation& installation) {
  std::vector<fs::path> folders = {installation.libraries(), installation.headers(),
                                   installation.references()};
  const auto add = [&folders](const auto& more) {
    folders.insert(folders.end(), std::begin(more), std::end(more));
  };
  add(sandbox::kSystemLibraries);
  const absl::StatusOr<Toolchain> toolchain = Toolchain::Find(installation);
  if (toolchain.ok()) add(FoldersOfBuiltInFrontends(*toolchain, installation));
  return folders;
}

std::optional<fs::path> FolderThatExposes(const std::vector<fs::path>& folders,
                                          const fs::path& path) {
  const fs::path place = RealPlaceOf(path);
  for (const fs::path& folder : folders) {
    if (LiesBelow(place, folder) || HasHardLinkIn(place, folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace kernelgate
