#include "catalog/shared_code.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace kernelgate {
namespace {

// Nothing if some #include does not spell out its file.
std::optional<std::vector<std::string>> IncludesOf(absl::string_view source) {
  const std::string joined = absl::StrReplaceAll(source, {{"\\\n", ""}});
  std::vector<std::string> names;
  for (absl::string_view line : absl::StrSplit(joined, '\n')) {
    const auto take = [&line](absl::string_view word) {
      line = absl::StripLeadingAsciiWhitespace(line);
      return absl::ConsumePrefix(&line, word);
    };
    // Only a comment can stand before a directive.
    const size_t comment_end = line.substr(0, line.find('#')).rfind("*/");
    if (comment_end != absl::string_view::npos) line.remove_prefix(comment_end + 2);
    if (!take("#")) continue;
    if (absl::StrContains(line, "__has_include") || take("/*")) return std::nullopt;
    if (!take("include")) continue;
    if (!take("\"") && !take("<")) return std::nullopt;
    names.emplace_back(line.substr(0, line.find_first_of("\">")));
  }
  return names;
}

}  // namespace

absl::StatusOr<SharedCode> SharedCode::Read(const std::filesystem::path& references) {
  SharedCode code;
  std::error_code error;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           references, std::filesystem::directory_options::follow_directory_symlink, error)) {
    const std::filesystem::path extension = entry.path().extension();
    if (extension != ".cu" && extension != ".cuh" && extension != ".h") continue;
    KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(entry.path()));
    KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes, entry.path()));
    code.files_[entry.path().lexically_relative(references)] = {Sha256(text), IncludesOf(text)};
  }
  if (error) return absl::FailedPreconditionError(references.string() + ": " + error.message());
  return code;
}

std::string SharedCode::HashFor(absl::string_view reference_source) const {
  std::vector<std::filesystem::path> pending = {"harness.cu", "reference.cuh"};
  bool all_count = false;
  const auto follow = [&](const std::filesystem::path& folder,
                          const std::optional<std::vector<std::string>>& includes) {
    all_count |= !includes;
    if (!includes) return;
    for (const std::string& name : *includes) {
      pending.push_back((folder / name).lexically_normal());
      pending.push_back(std::filesystem::path(name).lexically_normal());
    }
  };
  follow("", IncludesOf(reference_source));
  std::set<std::filesystem::path> used;
  while (!pending.empty()) {
    const auto found = files_.find(pending.back());
    pending.pop_back();
    // Any other is the compiler's.
    if (found == files_.end() || !used.insert(found->first).second) continue;
    follow(found->first.parent_path(), found->second.includes);
  }
  std::string listing;
  for (const auto& [path, file] : files_) {
    if (all_count || used.contains(path)) absl::StrAppend(&listing, path.native(), file.sha256);
  }
  return Sha256(listing);
}

}  // namespace kernelgate
