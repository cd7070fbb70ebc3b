// A request to grade, from the command's options.

#ifndef KERNELGATE_CLIENTS_CLI_REQUEST_H_
#define KERNELGATE_CLIENTS_CLI_REQUEST_H_

#include <string>

#include "absl/status/statusor.h"
#include "clients/cli/commands.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate::cli {

// With no source.
v1::GradeSourceRequest RequestWithOptions(const Arguments& arguments);

v1::Base BaseWithOptions(const Arguments& arguments, const std::string& source);

// With the file's, where "-" is standard input.
absl::StatusOr<v1::GradeSourceRequest> ReadRequest(const Arguments& arguments,
                                                   const std::string& file);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_REQUEST_H_
