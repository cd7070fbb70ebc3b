#include "clients/cli/eval/json_objects.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "compiler/source/bare_code.h"

namespace kernelgate::cli {
namespace {

absl::Status NotOneObject(absl::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("each line must be one JSON object: ", why));
}

// The length of the object at the start of `text`.
absl::StatusOr<size_t> ObjectLength(absl::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      const size_t length = QuotedLength(text.substr(at));
      if (length == 0) return NotOneObject("a string is not closed");
      at += length - 1;
    } else if (text[at] == '{' || text[at] == '[') {
      if (++depth <= kMaxJsonDepth) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("lists and objects nest deeper than the limit of ", kMaxJsonDepth));
    } else if ((text[at] == '}' || text[at] == ']') && --depth == 0) {
      return at + 1;
    }
  }
  return NotOneObject("it is not closed");
}

std::string WithoutLoneSurrogates(absl::string_view json) {
  constexpr size_t kEscapeLength = 6;
  std::string mended(json);
  const auto is_half = [json](size_t at, absl::string_view second_digits) {
    return at + kEscapeLength <= json.size() && json.substr(at, 2) == "\\u" &&
           absl::ascii_tolower(json[at + 2]) == 'd' &&
           absl::StrContains(second_digits, absl::ascii_tolower(json[at + 3]));
  };
  for (size_t at = json.find('\\'); at != json.npos; at = json.find('\\', at + 2)) {
    if (is_half(at, "89ab") && is_half(at + kEscapeLength, "cdef")) {
      at += kEscapeLength;
    } else if (is_half(at, "89abcdef")) {
      mended.replace(at, kEscapeLength, "\\ufffd");
    }
  }
  return mended;
}

absl::StatusOr<google::protobuf::Value> ParseObject(absl::string_view json) {
  google::protobuf::Value object;
  const auto parsed =
      google::protobuf::util::JsonStringToMessage(WithoutLoneSurrogates(json), &object);
  if (parsed.ok()) return object;
  const std::string why = parsed.message().ToString();
  // Python's json module writes these unless it is told not to.
  const bool python = absl::StrContains(json, "NaN") || absl::StrContains(json, "Infinity");
  return NotOneObject(absl::StrCat(why.substr(0, why.find('\n')),
                                   python ? " (JSON has no NaN or Infinity; write null)" : ""));
}

}  // namespace

absl::Status ForEachJsonObject(
    absl::string_view text,
    const std::function<absl::Status(const google::protobuf::Value& object, int line)>& take) {
  int line = 1;
  bool in_list = false;
  const auto read_next = [&]() -> absl::Status {
    size_t length = 1;
    if (text[0] == '{') {
      KG_ASSIGN_OR_RETURN(length, ObjectLength(text));
      KG_ASSIGN_OR_RETURN(const google::protobuf::Value object,
                          ParseObject(text.substr(0, length)));
      KG_RETURN_IF_ERROR(take(object, line));
    } else if (text[0] == (in_list ? ']' : '[')) {
      in_list = !in_list;
    } else if (absl::StartsWith(text, "\xef\xbb\xbf")) {
      // Files that were joined may each bring a byte-order mark.
      length = 3;
    } else if (text[0] != ',' && !absl::ascii_isspace(text[0])) {
      const absl::string_view rest = text.substr(0, text.find('\n'));
      return NotOneObject(absl::StrCat("\"", Printable(rest, 40), "\" is not one"));
    }
    line += std::count(text.begin(), text.begin() + length, '\n');
    text.remove_prefix(length);
    return absl::OkStatus();
  };
  absl::Status status;
  while (status.ok() && !text.empty()) status = read_next();
  if (status.ok() && in_list) status = NotOneObject("a list is not closed");
  if (status.ok()) return status;
  return absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", status.message()));
}

}  // namespace kernelgate::cli
