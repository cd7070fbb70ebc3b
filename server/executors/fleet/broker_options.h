// How a server or a worker reaches NATS.

#ifndef KERNELGATE_SERVER_EXECUTORS_FLEET_BROKER_OPTIONS_H_
#define KERNELGATE_SERVER_EXECUTORS_FLEET_BROKER_OPTIONS_H_

#include <filesystem>
#include <string>

namespace kernelgate::fleet {

struct BrokerOptions {
  std::string url = "";              // nats:// or tls://, or several with commas between them.
  std::string fleet = "kernelgate";  // Fleets of other names can share the broker.
  // The file holds the user's password, or with no user a token.
  std::string user = "";
  std::filesystem::path password_file = {};
  std::filesystem::path credentials_file = {};  // A user's JWT and seed, as `nsc` writes them.
  // PEM files. With any of them the connection must be TLS.
  std::filesystem::path ca = {};
  std::filesystem::path certificate = {};
  std::filesystem::path key = {};
};

}  // namespace kernelgate::fleet

#endif  // KERNELGATE_SERVER_EXECUTORS_FLEET_BROKER_OPTIONS_H_
