// An answer, decoded: its files and their language.

#ifndef KERNELGATE_COMPILER_SOURCE_SOURCE_SET_H_
#define KERNELGATE_COMPILER_SOURCE_SOURCE_SET_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/source/source.h"
#include "kernelgate/ipc/grade_spec.pb.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate {

inline constexpr int kMaxAnswerFiles = 64;

// Immutable. It has at least one file, and the first is the one that defines `solve`.
class SourceSet {
 public:
  // The first file is taken as by Source::FromBytes, which makes any name plain. The others are
  // included by their names, so those are kept, and must be relative paths that stay in the folder
  // where the files are put. They may be empty.
  //
  // INVALID_ARGUMENT for no file or more than kMaxAnswerFiles, for more than kMaxSourceBytes in
  // all, for a file that is not text, and for a name that is not plain or that occurs twice.
  static absl::StatusOr<SourceSet> FromAnswer(const ipc::Answer& answer);

  // An answer of one file, whose text shows its language.
  explicit SourceSet(Source only);

  const std::vector<Source>& files() const { return files_; }
  const Source& first() const { return files_.front(); }
  absl::Span<const Source> others() const { return absl::MakeConstSpan(files_).subspan(1); }
  std::vector<std::string> FileNames() const;
  // Never LANGUAGE_UNSPECIFIED.
  v1::Language language() const { return language_; }

  // These are as in Source, for all the files, whether or not the first includes them.
  std::optional<std::string> FirstUsed(const std::vector<std::string>& features) const;
  std::vector<std::string> IncludedNames() const;
  std::set<std::string> Words() const;

 private:
  std::vector<Source> files_;
  v1::Language language_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_SOURCE_SOURCE_SET_H_
