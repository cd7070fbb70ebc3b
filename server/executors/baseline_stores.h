// Where a judge keeps the baselines that it has measured.

#ifndef KERNELGATE_SERVER_EXECUTORS_BASELINE_STORES_H_
#define KERNELGATE_SERVER_EXECUTORS_BASELINE_STORES_H_

#include <filesystem>
#include <memory>

#include "base/lazy.h"
#include "db/store.h"
#include "graders/timing/baselines.h"

namespace kernelgate {

// In the server's database, which is opened when a baseline is first needed.
std::shared_ptr<BaselineStore> BaselinesInDatabase(Lazy<db::Store>::Factory open);

// For a fleet's worker, which has no database. Each is a file that is named after its key.
std::shared_ptr<BaselineStore> BaselinesInFolder(std::filesystem::path folder);

}  // namespace kernelgate

#endif  // KERNELGATE_SERVER_EXECUTORS_BASELINE_STORES_H_
