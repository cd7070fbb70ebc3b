// The server's end of one connection, with or without TLS, on which nothing waits past a deadline.

#ifndef KERNELGATE_SERVER_WEB_HTTP_CONNECTION_H_
#define KERNELGATE_SERVER_WEB_HTTP_CONNECTION_H_

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

struct bio_st;
struct ssl_ctx_st;

namespace kernelgate::web {

// Not thread-safe. Errors are DEADLINE_EXCEEDED, or UNAVAILABLE once the connection has ended.
class HttpConnection {
 public:
  // From PEM files. INVALID_ARGUMENT if they will not do.
  static absl::StatusOr<std::shared_ptr<ssl_ctx_st>> ReadTlsContext(
      const std::filesystem::path& certificates, const std::filesystem::path& key);

  // `socket` is non-blocking, and must outlive it. `tls` is null, or from ReadTlsContext. The first
  // Read makes the TLS handshake.
  HttpConnection(int socket, ssl_ctx_st* tls);

  // At least one byte.
  absl::StatusOr<std::string> Read(size_t max_bytes, absl::Time deadline);
  absl::Status Write(absl::string_view bytes, absl::Time deadline);

  // Says that nothing more is coming, and gives the client a moment to close its end.
  void Finish();

 private:
  // After an operation that has moved nothing: waits until it is worth repeating.
  absl::Status AwaitRetry(absl::Time deadline);

  const int socket_;
  std::unique_ptr<bio_st, void (*)(bio_st*)> bio_;
};

}  // namespace kernelgate::web

#endif  // KERNELGATE_SERVER_WEB_HTTP_CONNECTION_H_
