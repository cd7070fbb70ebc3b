// How a command ends: with a result on standard output, or an error on standard error.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_PRINT_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_PRINT_H_

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/output/exit_code.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate::cli {

struct OutputOptions {
  bool json = false;      // Print the API's message in place of text for people.
  bool feedback = false;  // Of a grade, print only the text for a model's next turn.
};

// Prints the error. Returns kWrongUsage for INVALID_ARGUMENT and NOT_FOUND, and otherwise
// kNotGraded.
ExitCode Fail(const absl::Status& status);

// With the names that the .proto files give the fields, and with the fields that are zero.
absl::StatusOr<std::string> AsJson(const google::protobuf::Message& message);

// Prints the text, or with --json the message. Returns `code` if that reached standard output.
ExitCode Print(const OutputOptions& output, const google::protobuf::Message& message,
               const std::string& text, ExitCode code = kSuccess);

// The same for a grade, as a report or with --feedback as that. Returns its verdict's code.
ExitCode PrintGrade(const OutputOptions& output, const v1::Grade& grade);

ExitCode ExitCodeOf(v1::Verdict verdict);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_PRINT_H_
