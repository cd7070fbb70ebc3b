// Programs that run beside a test or a benchmark, and a NATS broker.

#ifndef KERNELGATE_TESTS_SUPPORT_PROCESS_H_
#define KERNELGATE_TESTS_SUPPORT_PROCESS_H_

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "compiler/toolchain/jailed_build_dir.h"

namespace kernelgate {

// Runs a shell command, whose output goes to `log`. It is killed with its object, or its thread.
class Process {
 public:
  Process(const std::string& command, std::filesystem::path log) : log_(std::move(log)) {
    const std::string script = absl::StrCat("exec ", command, " >'", log_.string(), "' 2>&1");
    std::filesystem::remove(log_);
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { Stop(SIGKILL); }

  pid_t pid() const { return pid_; }
  std::string Output() const { return ReadFile(log_).value_or(""); }

  // Waits for `words` in the output, and gives the word that follows. Throws if it ends first.
  std::string Await(const std::string& words) {
    for (const absl::Time start = absl::Now(); absl::Now() - start < absl::Minutes(2);) {
      const std::string output = Output();
      const size_t found = output.find(words);
      const size_t end = output.find_first_of(" \n", found + words.size());
      if (found != output.npos && end != output.npos) {
        return output.substr(found + words.size(), end - found - words.size());
      }
      if (waitpid(pid_, nullptr, WNOHANG) != 0) break;
      absl::SleepFor(absl::Milliseconds(10));
    }
    throw std::runtime_error("it never said \"" + words + "\": " + Output());
  }

  // Returns the status of waitpid.
  int Stop(int signal) {
    int status = -1;
    if (pid_ > 0 && waitpid(pid_, &status, WNOHANG) == 0 && kill(pid_, signal) == 0)
      waitpid(pid_, &status, 0);
    pid_ = 0;
    return status;
  }

 private:
  const std::filesystem::path log_;
  pid_t pid_ = 0;
};

// A nats-server on loopback, which keeps its port when it is started again.
class Nats {
 public:
  // Empty if it is not installed.
  static std::filesystem::path Program() {
    const std::filesystem::path found = FindProgram("nats-server");
    return found.empty() ? FindProgram("/usr/sbin/nats-server") : found;
  }

  explicit Nats(std::filesystem::path folder, std::string options = "-js")
      : folder_(std::move(folder)), options_(std::move(options)) {
    Start();
  }

  void Start() {
    process_.emplace(absl::StrCat(Program().string(), " -a 127.0.0.1 -p ", port_, " -sd '",
                                  folder_.string(), "' ", options_),
                     folder_ / "nats.log");
    port_ = process_->Await("client connections on 127.0.0.1:");
    process_->Await("Server is ");
  }
  void Kill() { process_.reset(); }

  std::string url() const { return "nats://127.0.0.1:" + port_; }

 private:
  const std::filesystem::path folder_;
  const std::string options_;
  std::string port_ = "-1";
  std::optional<Process> process_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTS_SUPPORT_PROCESS_H_
