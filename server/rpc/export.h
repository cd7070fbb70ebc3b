// Writes submissions or trials as JSON Lines or CSV, as far as a caller may see them.

#ifndef KERNELGATE_SERVER_RPC_EXPORT_H_
#define KERNELGATE_SERVER_RPC_EXPORT_H_

#include <functional>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "db/sqlite/connection.h"
#include "kernelgate/v1/admin.pb.h"
#include "server/auth/caller.h"

namespace kernelgate {

// Gives `write` one record at a time, and stops at the first error.
absl::Status WriteExport(db::Connection& connection, const Caller& caller,
                         const v1::ExportRequest& request,
                         const std::function<absl::Status(absl::string_view)>& write);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_EXPORT_H_
