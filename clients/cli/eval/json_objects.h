// Reads a file of JSON objects: one on each line, or spread over lines, or in a list.

#ifndef KERNELGATE_CLIENTS_CLI_EVAL_JSON_OBJECTS_H_
#define KERNELGATE_CLIENTS_CLI_EVAL_JSON_OBJECTS_H_

#include <google/protobuf/struct.pb.h>

#include <functional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace kernelgate::cli {

// Of lists and objects. The parser's time grows with the square of the depth.
inline constexpr int kMaxJsonDepth = 30;

// Calls `take` with each object and the line on which it starts, from 1. Half of a surrogate pair,
// which a reply that was cut off can end in, is read as U+FFFD. The first error ends it, and is
// INVALID_ARGUMENT with that line in front.
absl::Status ForEachJsonObject(
    absl::string_view text,
    const std::function<absl::Status(const google::protobuf::Value& object, int line)>& take);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_EVAL_JSON_OBJECTS_H_
