// `kernelgate doctor`: checks that this machine can grade.

#include "server/doctor.h"

#include <iostream>
#include <string>
#include <vector>

#include "clients/cli/commands/command.h"
#include "clients/cli/commands/flags.h"
#include "clients/cli/output/print.h"
#include "clients/cli/output/terminal.h"

namespace kernelgate::cli {
namespace {

struct DoctorArguments {
  void AddFlags(CLI::App& command) { AddLocalFlags(command, local); }

  ServerOptions local;
};

ExitCode Doctor(const DoctorArguments& arguments) {
  const Style style = Style::For(stdout);
  std::vector<std::vector<std::string>> table;
  ExitCode code = kSuccess;
  for (const Checkup& checkup : RunDoctor(arguments.local)) {
    const Tone tone = checkup.state == Checkup::State::kGood   ? Tone::kGood
                      : checkup.state == Checkup::State::kNote ? Tone::kNote
                                                               : Tone::kBad;
    if (tone == Tone::kBad) code = kNotGraded;
    table.push_back({style.Mark(tone) + " " + checkup.subject, checkup.detail});
  }
  std::cout << Tabulate(table, "ll", "");
  return code;
}

}  // namespace

Command DoctorCommand() {
  return MakeCommand("doctor", "Check that this machine can grade", Doctor);
}

}  // namespace kernelgate::cli
