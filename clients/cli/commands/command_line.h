// Parses the command line, and runs the command that it names.

#ifndef KERNELGATE_CLIENTS_CLI_COMMANDS_COMMAND_LINE_H_
#define KERNELGATE_CLIENTS_CLI_COMMANDS_COMMAND_LINE_H_

#include "clients/cli/output/exit_code.h"

namespace kernelgate::cli {

// A line that does not parse gets its reason on standard error, and kWrongUsage.
ExitCode RunCommandLine(int argc, char** argv);

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_COMMANDS_COMMAND_LINE_H_
