// A server or a worker does not start with a secret that a compiler can read.

#include <netinet/in.h>
#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "tests/support/shell.h"

namespace kernelgate {
namespace {

class SecretPlacesTest : public ShellTest {};

TEST_F(SecretPlacesTest, StopAServerAndAWorker) {
  const std::string program =
      R"(mkdir -p cutlass/include/cute; KERNELGATE_CUTLASS_HOME="$T/cutlass" timeout 60 "$K" )";
  // The broker's address is a port that this test holds.
  const ScopedFd broker(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(broker.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(getsockname(broker.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
  const std::string commands[] = {
      "serve --listen unix:socket --db cutlass/include/grades.db",
      "tasks --db cutlass/include/grades.db",
      absl::StrCat("worker --nats-creds cutlass/include/worker.creds --nats nats://127.0.0.1:",
                   ntohs(address.sin_port))};
  for (const std::string& command : commands) {
    EXPECT_TRUE(Exits(2, program + command, "any submission could #include it"));
  }
  EXPECT_FALSE(Exists(PathOf("cutlass/include/grades.db")));
}

TEST_F(SecretPlacesTest, OneExposedTaskAmongOthersIsFound) {
  const std::string tasks =
      R"(KERNELGATE_CUTLASS_HOME="$T/cutlass" "$K" show 1 --device emulator --tasks tasks)";
  ASSERT_TRUE(Exits(0, R"(mkdir -p cutlass/include/cute tasks/a tasks/b tasks/c elsewhere/d
                          ln -s ../elsewhere/d tasks/d
                          for task in tasks/* cutlass/include cutlass/include/cute; do
                            touch $task/task.textproto
                          done)"));
  EXPECT_TRUE(Exits(2, tasks, "there is no grade 1"));
  for (const std::string target : {"include/cute", "include"}) {
    // The second target's holder is not exposed, and is another task's too.
    EXPECT_TRUE(Exits(
        2,
        absl::StrCat("mkdir -p cutlass/e; touch cutlass/e/task.textproto; ln -sfn ../cutlass/e "
                     "tasks/e; ln -sfn ../cutlass/",
                     target, " tasks/f; ", tasks),
        "the task, tasks/f, can be read"));
  }
}

}  // namespace
}  // namespace kernelgate
