#include "server/rpc/admin_service.h"

#include <unistd.h>

#include <string>

#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "db/migrations.h"
#include "db/tokens.h"
#include "db/upkeep/existing.h"
#include "db/upkeep/pruning.h"
#include "server/rpc/export.h"
#include "server/rpc/respond.h"
#include "server/server.h"

namespace kernelgate {
namespace {

constexpr size_t kChunkBytes = 64 << 10;

// Cuts a file into messages of one size.
class ChunkSender {
 public:
  explicit ChunkSender(grpc::ServerWriter<v1::FileChunk>& writer) : writer_(writer) {}

  absl::Status Add(absl::string_view bytes) {
    while (!bytes.empty()) {
      const absl::string_view part = bytes.substr(0, kChunkBytes - chunk_.data().size());
      chunk_.mutable_data()->append(part.data(), part.size());
      bytes.remove_prefix(part.size());
      if (chunk_.data().size() == kChunkBytes) KG_RETURN_IF_ERROR(Flush());
    }
    return absl::OkStatus();
  }

  absl::Status Flush() {
    const bool sent = chunk_.data().empty() || writer_.Write(chunk_);
    chunk_.clear_data();
    return sent ? absl::OkStatus() : absl::CancelledError("the stream is closed");
  }

 private:
  grpc::ServerWriter<v1::FileChunk>& writer_;
  v1::FileChunk chunk_;
};

absl::Status SendFile(const ScopedFd& file, ChunkSender sender) {
  std::string block(kChunkBytes, '\0');
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()));
    if (count < 0) return SystemError("cannot read the copy of the database");
    if (count == 0) return sender.Flush();
    KG_RETURN_IF_ERROR(sender.Add(absl::string_view(block.data(), count)));
  }
}

absl::Status SendExport(const std::filesystem::path& database, const Caller& caller,
                        const v1::ExportRequest& request, ChunkSender sender) {
  KG_ASSIGN_OR_RETURN(db::Connection connection, db::OpenExisting(database));
  KG_RETURN_IF_ERROR(WriteExport(connection, caller, request,
                                 [&sender](absl::string_view text) { return sender.Add(text); }));
  return sender.Flush();
}

}  // namespace

grpc::Status AdminService::AsAdmin(grpc::ServerContext& context,
                                   const std::function<absl::Status()>& body) {
  const absl::StatusOr<Caller> caller = authenticator_(context);
  const absl::Status allowed = caller.ok() ? caller->RequireAdmin() : caller.status();
  return Respond(context, allowed.ok() ? body() : allowed);
}

grpc::Status AdminService::CreateToken(grpc::ServerContext* context,
                                       const v1::CreateTokenRequest* request,
                                       v1::CreateTokenResponse* response) {
  return AsAdmin(*context, [&]() -> absl::Status {
    KG_RETURN_IF_ERROR(db::CheckTokenRequest(*request));
    MakeFolderOfDefault(database_);
    KG_ASSIGN_OR_RETURN(db::Connection connection, db::OpenMigrated(database_));
    KG_ASSIGN_OR_RETURN(*response, db::AddToken(connection, *request, absl::Now()));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::ListTokens(grpc::ServerContext* context,
                                      const v1::ListTokensRequest* /*request*/,
                                      v1::ListTokensResponse* response) {
  return AsAdmin(*context, [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(db::Connection connection, db::OpenExisting(database_));
    KG_ASSIGN_OR_RETURN(*response, db::ListTokens(connection));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::RevokeToken(grpc::ServerContext* context,
                                       const v1::RevokeTokenRequest* request, v1::Token* token) {
  return AsAdmin(*context, [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(db::Connection connection, db::OpenExisting(database_));
    KG_ASSIGN_OR_RETURN(*token, db::RevokeToken(connection, request->id(), absl::Now()));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::Backup(grpc::ServerContext* context,
                                  const v1::BackupRequest* /*request*/,
                                  grpc::ServerWriter<v1::FileChunk>* writer) {
  return AsAdmin(*context, [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const ScopedFd snapshot, db::TakeSnapshot(database_));
    return SendFile(snapshot, ChunkSender(*writer));
  });
}

grpc::Status AdminService::PruneTrials(grpc::ServerContext* context,
                                       const v1::PruneTrialsRequest* request,
                                       v1::PruneTrialsResponse* response) {
  return AsAdmin(*context, [&]() -> absl::Status {
    const absl::Duration age = absl::Seconds(request->older_than().seconds()) +
                               absl::Nanoseconds(request->older_than().nanos());
    if (!request->has_older_than() || age < absl::ZeroDuration()) {
      return absl::InvalidArgumentError("older_than must be given, and not be negative");
    }
    KG_ASSIGN_OR_RETURN(db::Connection connection, db::OpenExisting(database_));
    KG_ASSIGN_OR_RETURN(*response,
                        db::PruneTrials(connection, absl::Now() - age, request->dry_run(),
                                        [context] { return !context->IsCancelled(); }));
    return absl::OkStatus();
  });
}

grpc::Status AdminService::Export(grpc::ServerContext* context, const v1::ExportRequest* request,
                                  grpc::ServerWriter<v1::FileChunk>* writer) {
  const auto send = [&]() -> absl::Status {
    KG_ASSIGN_OR_RETURN(const Caller caller, authenticator_(*context));
    KG_ASSIGN_OR_RETURN(const CallLimit::Pass pass, exports_.Enter(caller.Holder()));
    return SendExport(database_, caller, *request, ChunkSender(*writer));
  };
  return Respond(*context, send());
}

}  // namespace kernelgate
