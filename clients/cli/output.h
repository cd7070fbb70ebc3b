// How a command ends: with a result on standard output, or an error on standard error.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_H_

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/commands.h"

namespace kernelgate::cli {

ExitCode Fail(const absl::Status& status);

absl::StatusOr<std::string> AsJson(const google::protobuf::Message& message);

// Prints the text, or with --json the message. Returns `code` if that reached standard output.
ExitCode Print(const Arguments& arguments, const google::protobuf::Message& message,
               const std::string& text, ExitCode code = kSuccess);

// The same for a grade, as a report or with --feedback as that. Returns its verdict's code.
ExitCode PrintGrade(const Arguments& arguments, const v1::Grade& grade);

ExitCode ExitCodeOf(v1::Verdict verdict);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_H_
