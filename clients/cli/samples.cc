#include "clients/cli/samples.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/status_macros.h"
#include "server/limits.h"

namespace kernelgate::cli {
namespace {

using Json = google::protobuf::Value;

const Json& FieldOf(const Json& object, const std::string& name) {
  const auto& fields = object.struct_value().fields();
  const auto found = fields.find(name);
  return found == fields.end() ? Json::default_instance() : found->second;
}

// Text, or a conversation whose last message of the assistant has it, whole or in parts.
absl::StatusOr<std::string> CompletionText(const Json& completion) {
  if (completion.has_string_value()) return completion.string_value();
  const Json* content = nullptr;
  for (const Json& message : completion.list_value().values()) {
    if (FieldOf(message, "role").string_value() == "assistant")
      content = &FieldOf(message, "content");
  }
  if (content == nullptr) {
    return absl::InvalidArgumentError(
        "\"completion\" must be text, or a list of messages with one of the role \"assistant\"");
  }
  std::string text = content->string_value();
  for (const Json& part : content->list_value().values())
    text += FieldOf(part, "text").string_value();
  return text;
}

// Python's json module writes these unless it is told not to.
absl::string_view HintFor(absl::string_view line) {
  const bool python = absl::StrContains(line, "NaN") || absl::StrContains(line, "Infinity");
  return python ? " (JSON has no NaN or Infinity; write null)" : "";
}

absl::StatusOr<Sample> ParseSample(absl::string_view line) {
  Json object;
  const auto parsed = google::protobuf::util::JsonStringToMessage(std::string(line), &object);
  if (!parsed.ok() || !object.has_struct_value()) {
    const std::string why = parsed.message().ToString();
    return absl::InvalidArgumentError(absl::StrCat("each line must be one JSON object",
                                                   why.empty() ? "" : ": ",
                                                   why.substr(0, why.find('\n')), HintFor(line)));
  }
  Sample sample;
  sample.task = FieldOf(object, "task").string_value();
  if (sample.task.empty()) return absl::InvalidArgumentError("\"task\" must be a task's name");
  const Json& model = FieldOf(object, "model");
  if (model.has_struct_value() || model.has_list_value() || model.has_bool_value()) {
    return absl::InvalidArgumentError("\"model\" must be text or a number");
  }
  // A checkpoint may go by its step.
  sample.model = model.has_number_value() ? absl::StrFormat("%.15g", model.number_value())
                                          : model.string_value();
  KG_ASSIGN_OR_RETURN(sample.completion, CompletionText(FieldOf(object, "completion")));
  if (sample.completion.size() > kMaxBatchBytes) {
    return absl::InvalidArgumentError("the completion is larger than the limit of 15 MiB");
  }
  return sample;
}

}  // namespace

absl::StatusOr<std::vector<Sample>> ParseSamples(absl::string_view bytes) {
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes, "the file"));
  std::vector<Sample> samples;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    // Files that were joined may each bring a byte-order mark.
    line = absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xef\xbb\xbf"));
    if (line.empty()) continue;
    absl::StatusOr<Sample> sample = ParseSample(line);
    if (!sample.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number, ": ", sample.status().message()));
    }
    sample->line = number;
    samples.push_back(*std::move(sample));
  }
  if (samples.empty()) return absl::InvalidArgumentError("the file has no completions");
  return samples;
}

}  // namespace kernelgate::cli
