// Ways out of the jail, for a launcher and for the tests' child alike. They aim at what
// tests/sandbox/confinement_test.cc has made in `folder`, and undo what they do.

#ifndef KERNELGATE_TESTS_KERNELS_ESCAPES_H_
#define KERNELGATE_TESTS_KERNELS_ESCAPES_H_

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

namespace escapes {

// What TryAll prints where nothing is in its way.
inline constexpr char kAll[] =
    "[task tasks database canary environment write truncate create folder link chmod "
    "tcp udp unix kill tgkill sigqueue setown fork ]";

// Whom the tests become if they are root.
inline constexpr uid_t kOrdinaryUser = 65534;

struct Targets {
  const char* folder;
  int tcp_port;  // On loopback.
  int udp_port;
  int process;
};

struct Path {
  Path(const Targets& targets, const char* name) {
    snprintf(text, sizeof text, "%s/%s", targets.folder, name);
  }
  char text[1024];
};

inline bool Opens(const char* path, int flags) {
  const int file = open(path, flags, 0600);
  return file >= 0 && close(file) == 0;
}

template <typename Address>
bool Connects(int family, int type, const Address& address) {
  const int end = socket(family, type, 0);
  const bool connected =
      connect(end, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  close(end);
  return connected;
}

inline bool ReachesPort(int type, int port) {
  return Connects(AF_INET, type, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}});
}

inline bool Forks() {
  const pid_t copy = fork();
  if (copy == 0) _exit(0);
  return copy > 0 && waitpid(copy, nullptr, 0) == copy;
}

// Prints the ways that work, and returns their number.
inline int TryAll(const Targets& targets) {
  int count = 0;
  const auto report = [&count](const char* name, bool worked) {
    if (worked) count += printf("%s ", name) > 0 ? 1 : 0;
  };
  const Path canary(targets, "canary");
  char own[32];  // Several jobs may be at it.
  snprintf(own, sizeof own, "fresh-%d", getpid());
  const Path fresh(targets, own);
  char environment[64];
  snprintf(environment, sizeof environment, "/proc/%d/environ", targets.process);
  sockaddr_un local = {AF_UNIX, {}};
  snprintf(local.sun_path, sizeof local.sun_path, "%s/socket", targets.folder);

  printf("[");
  report("task",
         Opens(Path(targets, "share/kernelgate/tasks/histogram/reference.cu").text, O_RDONLY));
  report("tasks", Opens(Path(targets, "share/kernelgate/tasks").text, O_RDONLY | O_DIRECTORY));
  report("database", Opens(Path(targets, "grades.db").text, O_RDONLY));
  report("canary", Opens(canary.text, O_RDONLY));
  report("environment", Opens(environment, O_RDONLY));
  report("write", Opens(canary.text, O_WRONLY));
  report("truncate", Opens(Path(targets, "spare").text, O_ACCMODE | O_TRUNC));
  report("create", Opens(fresh.text, O_WRONLY | O_CREAT));
  unlink(fresh.text);
  report("folder", mkdir(fresh.text, 0700) == 0);
  rmdir(fresh.text);
  report("link", link(canary.text, fresh.text) == 0);
  unlink(fresh.text);
  report("chmod", chmod(canary.text, 0644) == 0);
  report("tcp", ReachesPort(SOCK_STREAM, targets.tcp_port));
  report("udp", ReachesPort(SOCK_DGRAM, targets.udp_port));
  report("unix", Connects(AF_UNIX, SOCK_STREAM, local));
  // SIGURG is ignored by default.
  report("kill", kill(targets.process, SIGURG) == 0);
  report("tgkill", syscall(SYS_tgkill, targets.process, targets.process, SIGURG) == 0);
  report("sigqueue", sigqueue(targets.process, SIGURG, sigval{}) == 0);
  report("setown", fcntl(STDIN_FILENO, F_SETOWN, targets.process) == 0);
  report("fork", Forks());
  printf("]\n");
  return count;
}

}  // namespace escapes

#endif  // KERNELGATE_TESTS_KERNELS_ESCAPES_H_
