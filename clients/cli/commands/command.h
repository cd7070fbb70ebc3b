// What a command of the program is.
//
// To add one, write a file in this folder with a struct of its arguments, the function that runs it
// and a function that returns its Command, as in doctor.cc. Then add a line to the list in
// command_line.cc. CLI11 is slow to compile, so no other folder includes it.

#ifndef KERNELGATE_CLIENTS_CLI_COMMANDS_COMMAND_H_
#define KERNELGATE_CLIENTS_CLI_COMMANDS_COMMAND_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "clients/cli/output/exit_code.h"

namespace kernelgate::cli {

struct Command {
  const char* name;
  const char* help;
  // Declares the flags. Parsing stores their values where `run` finds them.
  std::function<void(CLI::App&)> add_flags = nullptr;
  // Prints the result or the error.
  std::function<ExitCode()> run = nullptr;
  // A command that has these has no flags and no function, and the user must name one of them.
  std::vector<Command> subcommands = {};
};

// `Arguments` starts with the defaults, and has a method `void AddFlags(CLI::App& command)` that
// binds the flags to its fields.
template <typename Arguments>
Command MakeCommand(const char* name, const char* help, ExitCode (*run)(const Arguments&)) {
  const auto arguments = std::make_shared<Arguments>();
  return {name, help, [arguments](CLI::App& command) { arguments->AddFlags(command); },
          [arguments, run] { return run(*arguments); }};
}

}  // namespace kernelgate::cli

#endif  // KERNELGATE_CLIENTS_CLI_COMMANDS_COMMAND_H_
