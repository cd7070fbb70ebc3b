#include <cstdio>
#include <exception>

#include "clients/cli/commands/command_line.h"

int main(int argc, char** argv) {
  try {
    return kernelgate::cli::RunCommandLine(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernelgate: %s\n", error.what());
    return kernelgate::cli::kNotGraded;
  }
}
