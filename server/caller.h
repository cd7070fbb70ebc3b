// Who makes a call, and what they may do and see.

#ifndef KERNELGATE_SERVER_CALLER_H_
#define KERNELGATE_SERVER_CALLER_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/v1/grade.pb.h"

namespace grpc {
class ServerContext;
}  // namespace grpc

namespace kernelgate {

struct Caller {
  std::string name;     // The owner of what it submits.
  bool submit = false;  // May have sources compiled and run, and read its own grades.
  bool read = false;    // May read everyone's grades, without their private parts.
  bool admin = false;   // May do and see everything.

  // The caller of a private server, or of one on loopback that has no tokens.
  static Caller Anyone() { return {"", true, true, true}; }
  // One without a token, where those may read. No owner can have this name.
  static Caller Anonymous() { return {"(anonymous)", false, true, false}; }

  bool MaySeeSecretsOf(const std::string& owner) const { return admin || owner == name; }

  // These give PERMISSION_DENIED, which names the role that is needed.
  absl::Status RequireSubmit() const;
  absl::Status RequireAdmin() const;
  absl::Status RequireRead(const std::string& owner) const;
  absl::Status RequireReadAll() const;
  // UNAUTHENTICATED if it is Anonymous, who must not hold a thread by waiting.
  absl::Status RequireName() const;
};

// UNAUTHENTICATED for a call that needs a token and has no valid one. Thread-safe.
using Authenticator = std::function<absl::StatusOr<Caller>(const grpc::ServerContext&)>;

// Leaves what anyone may read: no seeds, and no text that comes from the source.
void Redact(v1::Grade& grade);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_CALLER_H_
