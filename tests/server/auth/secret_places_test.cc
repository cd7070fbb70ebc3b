// A server or a worker does not start with a secret that a compiler can read.

#include <netinet/in.h>
#include <sys/socket.h>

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

}  // namespace
}  // namespace kernelgate
