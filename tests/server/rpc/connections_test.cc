// A server with more connections than it keeps, or fewer descriptors than it needs.

#include <sys/resource.h>

#include <algorithm>

#include "base/acceptor.h"
#include "server/rpc/connection_limit.h"
#include "tests/support/process.h"
#include "tests/support/scripted_service.h"
#include "tests/support/served.h"
#include "tests/support/sockets.h"

namespace kernelgate {
namespace {

// While it lives, the process can open nothing. 0 is this one.
class Shortage {
 public:
  explicit Shortage(pid_t process) : process_(process) {
    EXPECT_EQ(prlimit(process_, RLIMIT_NOFILE, nullptr, &usual_), 0);
    const rlimit few = {3, usual_.rlim_max};
    EXPECT_EQ(prlimit(process_, RLIMIT_NOFILE, &few, nullptr), 0);
  }
  ~Shortage() { prlimit(process_, RLIMIT_NOFILE, &usual_, nullptr); }

 private:
  const pid_t process_;
  rlimit usual_ = {};
};

class ConnectionsTest : public ServedTest {
 protected:
  // Starts the program after `ulimit` with these options.
  void ServeUnder(const std::string& limit) {
    program_.emplace(absl::StrCat("sh -c 'ulimit ", limit, "; exec \"$@\"' - '",
                                  TestInstallation().root().string(),
                                  "/bin/kernelgate' serve --device emulator ",
                                  "--listen 127.0.0.1:0 --db '", options_.database.string(), "'"),
                     PathOf("log"));
    address_ = program_->Await("listening on ");
  }

  static bool IsServing(const std::shared_ptr<grpc::Channel>& channel) {
    return ManualCall(channel, "/grpc.health.v1.Health/Check").Send("").Read() == "\x08\x01";
  }

  std::optional<Process> program_;
  std::string address_;
};

TEST_F(ConnectionsTest, IdleOnesKeepNobodyOutAndDisplaceNobodyWithAToken) {
  const std::string token = MakeToken("ada", {"submit"});
  ServeUnder("-n 1024");
  constexpr int kIdle = 1100;
  rlimit own = {};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &own), 0);
  own.rlim_cur = std::max<rlim_t>(own.rlim_cur, kIdle + 256);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &own), 0);
  const auto channel = OwnChannel(address_);
  const char* const list = "/kernelgate.v1.GraderService/ListRewards";
  ASSERT_OK(ManualCall(channel, list, token).Send("").Finish().status());
  ManualCall begun(channel, list, token);

  std::vector<RawSocket> idle;
  idle.reserve(kIdle);
  for (int i = 0; i < kIdle; ++i) idle.emplace_back(address_);
  ASSERT_OK(WriteFile(PathOf("a.cu"), Edited(kHistogram)));
  EXPECT_TRUE(Exits(0, "$K grade histogram a.cu --token-file ada --server " + address_));
  EXPECT_OK(begun.Send("").Finish().status());
  EXPECT_TRUE(IsServing(channel));
  EXPECT_GE(std::ranges::count_if(idle, &RawSocket::IsClosed), kIdle - 512);
}

TEST_F(ConnectionsTest, AShortageShowsInHealthAndPasses) {
  ServeUnder("-S -n 200");
  rlimit limit = {};
  ASSERT_EQ(prlimit(program_->pid(), RLIMIT_NOFILE, nullptr, &limit), 0);
  EXPECT_EQ(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65'536));
  const auto channel = OwnChannel(address_);
  ASSERT_TRUE(IsServing(channel));
  {
    const Shortage shortage(program_->pid());
    const RawSocket unlucky(address_);
    Eventually([&] { return !IsServing(channel); });
    program_->Await("not serving: the server is short of file ");
  }
  Eventually([&] { return IsServing(channel); });
  EXPECT_TRUE(IsServing(OwnChannel(address_)));
}

// As a real judge's calls do, each needs a descriptor.
class NeedyGrading : public ScriptedExecutor {
 public:
  using ScriptedExecutor::ScriptedExecutor;

  absl::StatusOr<ipc::CallResult> Run(const Task& task, const ipc::Call& call,
                                      const CallListener& listener) override {
    absl::StatusOr<ipc::CallResult> result = ScriptedExecutor::Run(task, call, listener);
    if (ScopedFd(dup(STDERR_FILENO)).valid()) return result;
    return absl::UnavailableError("socketpair: Too many open files");
  }
};

TEST_F(QueueTest, AShortageOfDescriptorsUsesUpNoAttempts) {
  Served served(database_, std::make_unique<NeedyGrading>(script_, v1::DEVICE_KIND_CUDA), options_);
  const int64_t id = Hold(served.As(""));
  db::Connection observer = Must(db::OpenMigrated(database_));
  {
    const Shortage shortage(0);
    Eventually([&] { return !served.serving(); });
    script_.released = true;
    Eventually([&] { return script_.running == 0; });
    absl::SleepFor(5 * options_.interval);
    EXPECT_EQ(Must(observer.QueryInteger("SELECT attempts FROM pending")), 0);
  }
  EXPECT_TRUE(Got(served.As("").Outlast(id), v1::VERDICT_PASSED));
}

TEST(ConnectionLimitTest, TheHolderWithTheMostGivesUpItsNewest) {
  ConnectionLimit limit(8);
  absl::Mutex mutex;
  std::vector<ScopedFd> accepted;
  std::vector<std::string> holders = {"ann", "bob", "bob", "bob", "bob",
                                      "bob", "bob", "ann", "eve"};
  const auto acceptor = Must(Acceptor::Bind("127.0.0.1:0", Acceptor::Wildcard::kAsWritten));
  acceptor->Start([&](int socket) {
    limit.Add(socket);
    sockaddr_in peer = {};
    socklen_t size = sizeof peer;
    getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size);
    const absl::MutexLock lock(&mutex);
    limit.Attribute(absl::StrCat("ipv4:127.0.0.1:", ntohs(peer.sin_port)),
                    holders[accepted.size()]);
    accepted.emplace_back(socket);
  });
  std::vector<RawSocket> clients;
  clients.reserve(holders.size());
  while (clients.size() < holders.size()) clients.emplace_back(acceptor->address());
  Eventually([&] {
    const absl::MutexLock lock(&mutex);
    return accepted.size() == holders.size();
  });
  for (size_t i = 0; i < clients.size(); ++i) EXPECT_EQ(clients[i].IsClosed(), i == 6) << i;
}

TEST(ConnectionLimitTest, KnowsAHostHoweverGrpcWritesIt) {
  EXPECT_EQ(HostOfPeer("ipv4:127.0.0.1:4000"), "127.0.0.1");
  EXPECT_EQ(HostOfPeer("ipv6:%5B::1%5D:4000"), "::1");
  EXPECT_EQ(HostOfPeer("ipv6:[fe80::1%2]:4000"), "fe80::1");
  EXPECT_EQ(HostOfPeer("unix:"), HostOfPeer("inproc"));
}

TEST_F(ConnectionsTest, ASocketsPathIsTakenOnlyWhileItsServerLives) {
  const auto bind_at = [&](const char* name) {
    return Acceptor::Bind("unix:" + PathOf(name).string(), Acceptor::Wildcard::kAsWritten);
  };
  auto first = Must(bind_at("socket"));
  EXPECT_TRUE(Refused(bind_at("socket"), absl::StatusCode::kUnavailable, "cannot listen"));
  std::filesystem::rename(PathOf("socket"), PathOf("left"));
  first.reset();
  EXPECT_OK(bind_at("left").status());
  ASSERT_OK(WriteFile(PathOf("notes"), "mine"));
  EXPECT_FALSE(bind_at("notes").ok());
  EXPECT_EQ(Edited(PathOf("notes")), "mine");
}

}  // namespace
}  // namespace kernelgate
