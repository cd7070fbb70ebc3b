// Checks a request to grade, and turns it into what the queue takes.

#ifndef KERNELGATE_SERVER_RPC_ADMISSION_H_
#define KERNELGATE_SERVER_RPC_ADMISSION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/catalog.h"
#include "db/queue/intake.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

// Whether a request that has no request id lasts beyond its call.
enum class Lifetime { kCall, kClaim };

// Errors are INVALID_ARGUMENT or NOT_FOUND. A batch's say which source is at fault.
absl::StatusOr<db::Request> Admit(const Catalog& catalog, const std::string& owner,
                                  const v1::GradeSourceRequest& request, Lifetime lifetime);
absl::StatusOr<std::vector<db::Request>> AdmitBatch(const Catalog& catalog,
                                                    const std::string& owner,
                                                    const v1::SubmitSourcesRequest& batch,
                                                    Lifetime lifetime);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_RPC_ADMISSION_H_
