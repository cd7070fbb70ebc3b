#include "compiler/source/source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/status_macros.h"
#include "compiler/source/bare_code.h"

namespace kernelgate {
namespace {

std::string PlainFileName(absl::string_view path) {
  std::string name(path.substr(path.find_last_of("/\\") + 1).substr(0, 100));
  std::replace_if(
      name.begin(), name.end(),
      [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '-'; }, '_');
  if (name.empty() || name == "-") return "solution.cu";
  return absl::EndsWith(name, ".cu") || absl::EndsWith(name, ".hip") ? name : name + ".cu";
}

bool IsIdentifierCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// The first of `features` that the code has as whole words. A scope or a family may go on.
std::optional<std::string> FirstUsed(absl::string_view text,
                                     std::initializer_list<std::string> features) {
  const std::string code = BareCode(text);
  for (const std::string& feature : features) {
    for (size_t at = code.find(feature); at != code.npos; at = code.find(feature, at + 1)) {
      const bool starts_word = at == 0 || !IsIdentifierCharacter(code[at - 1]);
      const bool is_prefix = feature.ends_with("::") || feature == "cub::Device";
      const bool ends_word = is_prefix || !IsIdentifierCharacter(code[at + feature.size()]);
      if (starts_word && ends_word) return feature;
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Source> Source::FromBytes(absl::string_view bytes, absl::string_view file_name) {
  if (bytes.size() > kMaxSourceBytes) {
    return absl::InvalidArgumentError("the source is larger than the limit of 1 MiB");
  }
  KG_ASSIGN_OR_RETURN(std::string text, DecodeText(bytes, "the source"));
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError("the source is a binary file, not CUDA or HIP text");
  }
  if (absl::StripAsciiWhitespace(text).empty()) {
    return absl::InvalidArgumentError("the source is empty");
  }
  return Source{std::move(text), PlainFileName(file_name)};
}

std::optional<std::string> Source::HostOnlyFeature() const {
  return FirstUsed(text, {"std::vector", "std::string", "std::map", "std::unordered_map",
                          "std::function", "std::mutex", "std::call_once", "std::chrono", "throw",
                          "thrust::", "cub::Device", "cutlass::", "cute::", "CUtensorMap"});
}

bool Source::NeedsHostPass() const {
  return FirstUsed(text, {"__CUDA_ARCH__", "__HIP_DEVICE_COMPILE__", "NV_IS_HOST", "NV_IS_DEVICE",
                          "__managed__"})
      .has_value();
}

std::vector<std::string> Source::IncludedNames() const {
  std::vector<std::string> names;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    const auto take = [&line](absl::string_view word) {
      line = absl::StripLeadingAsciiWhitespace(line);
      return absl::ConsumePrefix(&line, word);
    };
    if (take("#") && take("include") && (take("<") || take("\""))) {
      names.emplace_back(line.substr(0, line.find_first_of(">\"")));
    }
  }
  return names;
}

std::string Source::Bare() const { return BareCode(text); }

std::set<std::string> Source::Words() const {
  std::string code = Bare();
  std::replace_if(
      code.begin(), code.end(), [](char c) { return !IsIdentifierCharacter(c); }, ' ');
  return absl::StrSplit(code, ' ', absl::SkipEmpty());
}

v1::Language Source::language() const {
  const std::vector<std::string> names = IncludedNames();
  const bool includes_hip = std::any_of(
      names.begin(), names.end(), [](const std::string& name) { return name.starts_with("hip/"); });
  return includes_hip || FirstUsed(text, {"hipStream_t"}) ? v1::LANGUAGE_HIP : v1::LANGUAGE_CUDA;
}

}  // namespace kernelgate
