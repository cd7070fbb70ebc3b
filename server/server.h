// A running kernelgate: the gRPC server around the services.

#ifndef KERNELGATE_SERVER_SERVER_H_
#define KERNELGATE_SERVER_SERVER_H_

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "devices/choice.h"
#include "kernelgate/v1/grade.pb.h"
#include "server/executors/fleet/broker_options.h"

namespace grpc {
class Channel;
class Server;
class ServerCredentials;
class Service;
}  // namespace grpc

namespace kernelgate {

namespace kernelgym {
class Gateway;
}  // namespace kernelgym

namespace web {
class Site;
}  // namespace web

class Acceptor;
class AdminService;
class ConnectionLimit;
class Executor;
class LeaderboardService;
class OpenCalls;
class Service;
class TokenCheck;

inline constexpr char kDefaultAddress[] = "127.0.0.1:50551";

// $XDG_STATE_HOME/kernelgate/kernelgate.db, or the same under ~/.local/state.
std::filesystem::path DefaultDatabase();

// If `database` is the default one, makes its folder. Errors are left for opening to report.
void MakeFolderOfDefault(const std::filesystem::path& database);

// Call it before making a server or a channel. It may be called again.
void PrepareGrpc();

struct ServerOptions {
  // HOST:PORT, where port 0 picks a free one, or unix:PATH. If empty the server is private: it
  // listens nowhere, and is reached only through LocalChannel.
  std::string listen;
  std::filesystem::path database = DefaultDatabase();
  DeviceChoice device = DeviceChoice::kAuto;
  // The user's own tasks: each a task's folder, or a folder of them.
  std::vector<std::filesystem::path> task_folders = {};
  // The most submissions that may be accepted and not yet graded.
  int max_queue = 10'000;
  // How long a stopping server goes on grading. What is left then waits for the next start.
  int drain_seconds = 30;
  // PEM files. With them the server speaks only TLS.
  std::filesystem::path tls_certificate = {};
  std::filesystem::path tls_key = {};
  // Refuses to listen beyond loopback unless the database has tokens.
  bool refuse_open_network = false;
  // Takes tokens beyond loopback without TLS.
  bool allow_cleartext_tokens = false;
  // Gives the role read to every caller, even one without a token.
  bool allow_anonymous_read = false;

  // HOST:PORT for the pages and the metrics, or empty. The rules for `listen` hold for it too.
  std::string web = "";
  // The same for KernelGYM's REST protocol.
  std::string kernelgym = "";

  // Grades again what would lead a board. Without that no such entry shows.
  bool confirm_entries = true;

  // A ContestDefinition, as text. If empty, there is no contest.
  std::filesystem::path contest = {};

  // With a URL, workers grade, and this process needs no device.
  fleet::BrokerOptions broker = {};
  // The model for requests that name none. If empty, that of the first worker to join.
  std::string default_gpu = "";
  // After this long a silence a worker counts as dead.
  int lease_seconds = 15;
  // As in CompilePool::Size, where zero fits it to the machine.
  int compile_slots = 0;
  uint64_t compile_memory_bytes = 0;
  // If set, a judge keeps its baselines here and opens no database.
  std::filesystem::path baseline_folder = {};
  // The time by which submissions are accepted, contests open and close, and quotas renew.
  std::function<absl::Time()> clock = absl::Now;
};

class Server {
 public:
  // A server that listens first checks its sandbox, toolchain, device and database. It requires
  // tokens once the database has had one. A private server's caller may do everything.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // The same, but `executor` grades in place of this machine or a fleet.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options,
                                                       std::unique_ptr<Executor> executor);

  // Goes on grading for up to `drain_seconds`, and soon after cancels the calls that are left.
  ~Server();

  std::shared_ptr<grpc::Channel> LocalChannel();

  // For a server that listens: its address with the real port, and what it grades on.
  const std::string& address() const { return address_; }
  const v1::Environment& environment() const { return environment_; }
  // Empty without pages.
  const std::string& web_address() const { return web_address_; }
  // Empty without that protocol.
  const std::string& kernelgym_address() const { return kernelgym_address_; }
  int cards() const;
  bool requires_tokens() const;

 private:
  Server();
  absl::Status StartGrpc(const ServerOptions& options,
                         std::shared_ptr<grpc::ServerCredentials> credentials);
  absl::Status OpenSite(const ServerOptions& options);
  absl::Status OpenKernelGym(const ServerOptions& options);

  std::atomic<bool> serving_ = false;
  std::unique_ptr<TokenCheck> tokens_;  // Null in a private server.
  std::unique_ptr<Service> service_;
  std::unique_ptr<AdminService> admin_;
  std::unique_ptr<LeaderboardService> leaderboard_;
  std::unique_ptr<ConnectionLimit> connections_;
  std::unique_ptr<OpenCalls> calls_;
  std::vector<std::unique_ptr<grpc::Service>> registered_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<Acceptor> acceptor_;  // Null in a private server.
  std::unique_ptr<TokenCheck> web_tokens_;
  std::unique_ptr<web::Site> site_;
  std::string web_address_;
  std::unique_ptr<TokenCheck> kernelgym_tokens_;
  std::unique_ptr<kernelgym::Gateway> kernelgym_;
  std::string kernelgym_address_;
  std::string address_;
  v1::Environment environment_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_SERVER_H_
