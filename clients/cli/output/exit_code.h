// The program's exit codes. Users' scripts depend on the numbers.

#ifndef KERNELGATE_CLIENTS_CLI_OUTPUT_EXIT_CODE_H_
#define KERNELGATE_CLIENTS_CLI_OUTPUT_EXIT_CODE_H_

namespace kernelgate::cli {

enum ExitCode { kSuccess = 0, kGateFailed = 1, kWrongUsage = 2, kNotGraded = 3, kSlower = 4 };

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_OUTPUT_EXIT_CODE_H_
