// Runs the program as a user does.

#ifndef KERNELGATE_TESTS_SUPPORT_SHELL_H_
#define KERNELGATE_TESTS_SUPPORT_SHELL_H_

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "tests/support/support.h"

namespace kernelgate {

class ShellTest : public testing::Test {
 protected:
  // Runs a shell script in which $K is the program, and $T a folder that also holds its state.
  int Run(const std::string& script) {
    const int status = std::system(
        absl::StrCat(
            "K='", TestInstallation().root().string(), "/bin/kernelgate' T='",
            folder_.path().string(),
            "'; export XDG_STATE_HOME=\"$T\" CUDA_VISIBLE_DEVICES=; "
            "unset KERNELGATE_SERVER KERNELGATE_TOKEN grpc_proxy http_proxy https_proxy; { ",
            script, "\n} >\"$T/out\" 2>\"$T/err\"")
            .c_str());
    out_ = Edited(folder_.path() / "out");
    err_ = Edited(folder_.path() / "err");
    return WEXITSTATUS(status);
  }

  // For EXPECT_TRUE: run in $T, the command exits with `code` and says `words` on standard error.
  testing::AssertionResult Exits(int code, const std::string& command,
                                 const std::string& words = "") {
    const int got = Run("cd \"$T\"; " + command);
    if (got == code && err_.find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << command << " exited with " << got << ": " << err_;
  }

  std::filesystem::path PathOf(const std::string& name) const { return folder_.path() / name; }

  const TempDir folder_ = Must(TempDir::Create());
  std::string out_;
  std::string err_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_SHELL_H_
