// Has the entries that wait for a place on the leaderboard graded a second time.

#ifndef KERNELGATE_SERVER_QUEUE_CONFIRMATIONS_H_
#define KERNELGATE_SERVER_QUEUE_CONFIRMATIONS_H_

#include "absl/status/status.h"
#include "catalog/catalog.h"
#include "db/queue/backlog.h"
#include "server/executors/executor.h"

namespace kernelgate {

// Queues those that are due, on the boards that this server grades for.
absl::Status QueueConfirmations(db::Backlog& backlog, const Catalog& catalog, Executor& executor,
                                const db::Terms& terms);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_QUEUE_CONFIRMATIONS_H_
