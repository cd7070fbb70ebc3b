#include "clients/cli/commands.h"

namespace kernelgate::cli {

ExitCode Submit(const Arguments& /*arguments*/) { return kNotGraded; }
ExitCode Wait(const Arguments& /*arguments*/) { return kNotGraded; }

}  // namespace kernelgate::cli
