// Reads TLS's PEM files, and says what is wrong with them, which gRPC would not.

#ifndef KERNELGATE_SERVER_AUTH_TLS_H_
#define KERNELGATE_SERVER_AUTH_TLS_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace kernelgate {

// Both give INVALID_ARGUMENT, with the file's name, for a file that will not do.

// The certificates that a client is to trust, as PEM.
absl::StatusOr<std::string> ReadTrustedCertificates(const std::filesystem::path& file);

// `certificates` starts with the server's own, which its issuers may follow. The two may be one
// file.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ReadServerCredentials(
    const std::filesystem::path& certificates, const std::filesystem::path& key);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_AUTH_TLS_H_
