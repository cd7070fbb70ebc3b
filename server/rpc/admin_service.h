// kernelgate.v1.AdminService.

#ifndef KERNELGATE_SERVER_RPC_ADMIN_SERVICE_H_
#define KERNELGATE_SERVER_RPC_ADMIN_SERVICE_H_

#include <filesystem>
#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "kernelgate/v1/admin.grpc.pb.h"
#include "server/auth/caller.h"
#include "server/rpc/call_limit.h"
#include "server/rpc/limits.h"

namespace kernelgate {

// Each call has a connection of its own, so a long one holds up no other. Only CreateToken makes a
// database that is not there.
class AdminService final : public v1::AdminService::Service {
 public:
  AdminService(std::filesystem::path database, Authenticator authenticator)
      : database_(std::move(database)), authenticator_(std::move(authenticator)) {}

  grpc::Status CreateToken(grpc::ServerContext* context, const v1::CreateTokenRequest* request,
                           v1::CreateTokenResponse* response) override;
  grpc::Status ListTokens(grpc::ServerContext* context, const v1::ListTokensRequest* request,
                          v1::ListTokensResponse* response) override;
  grpc::Status RevokeToken(grpc::ServerContext* context, const v1::RevokeTokenRequest* request,
                           v1::Token* token) override;
  grpc::Status Backup(grpc::ServerContext* context, const v1::BackupRequest* request,
                      grpc::ServerWriter<v1::FileChunk>* writer) override;
  grpc::Status PruneTrials(grpc::ServerContext* context, const v1::PruneTrialsRequest* request,
                           v1::PruneTrialsResponse* response) override;
  grpc::Status Export(grpc::ServerContext* context, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::FileChunk>* writer) override;

 private:
  // Runs `body` if the caller is an admin.
  grpc::Status AsAdmin(grpc::ServerContext& context, const std::function<absl::Status()>& body);

  const std::filesystem::path database_;
  const Authenticator authenticator_;
  CallLimit exports_{kMaxExports, "exports"};
};

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_ADMIN_SERVICE_H_
