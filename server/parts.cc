#include "server/parts.h"

#include <csignal>
#include <functional>

#include "base/lazy.h"
#include "base/status_macros.h"
#include "server/grading_pool.h"
#include "server/local_grading.h"
#include "server/remote_grading.h"
#include "server/service.h"
#include "server/tool_stamp.h"

namespace kernelgate {
namespace {

// A full disk is no reason to give a submission up.
absl::Status AsPassing(const absl::Status& status) {
  return absl::IsResourceExhausted(status) ? absl::UnavailableError(status.message()) : status;
}

class StoredBaselines : public BaselineStore {
 public:
  explicit StoredBaselines(const ServerOptions& options)
      : store_([options] { return OpenStore(options); }) {}

  absl::StatusOr<v1::Baseline> Get(const v1::Baseline::Key& key) override {
    const absl::StatusOr<db::Store*> store = store_.Get();
    return store.ok() ? (*store)->GetBaseline(key) : AsPassing(store.status());
  }

  absl::Status Put(const v1::Baseline& baseline) override {
    const absl::StatusOr<db::Store*> store = store_.Get();
    return AsPassing(store.ok() ? (*store)->PutBaseline(baseline) : store.status());
  }

 private:
  Lazy<db::Store> store_;
};

absl::StatusOr<std::unique_ptr<Grading>> StartJudges(const Installation& installation,
                                                     const ServerOptions& options) {
  auto first = std::make_unique<RemoteGrading>(installation.judge(), options);
  KG_ASSIGN_OR_RETURN(std::vector<std::unique_ptr<Grading>> cards, first->MakeTwins());
  if (cards.empty()) return first;
  cards.insert(cards.begin(), std::move(first));
  return std::make_unique<GradingPool>(std::move(cards), absl::Seconds(1), absl::Minutes(1));
}

}  // namespace

absl::StatusOr<Catalog> LoadCatalog(const ServerOptions& options) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  KG_ASSIGN_OR_RETURN(Catalog catalog,
                      Catalog::Load(installation.tasks(), installation.references()));
  for (const std::filesystem::path& folder : options.task_folders) {
    absl::StatusOr<Catalog> own = Catalog::Load(folder, installation.references());
    if (!own.ok()) return absl::InvalidArgumentError(own.status().message());
    if (own->tasks().empty()) {
      return absl::InvalidArgumentError(folder.string() +
                                        " has no task.textproto, nor has any folder in it");
    }
    catalog.Add(*std::move(own));
  }
  return catalog;
}

absl::StatusOr<std::unique_ptr<db::Store>> OpenStore(const ServerOptions& options) {
  const std::filesystem::path& path = options.database;
  std::error_code ignored;  // Opening says what is wrong.
  if (path == DefaultDatabase()) std::filesystem::create_directories(path.parent_path(), ignored);
  return db::Store::Open(path);
}

absl::StatusOr<std::unique_ptr<Grader>> OpenGrader(const ServerOptions& options) {
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Device> device, OpenDevice(options.device));
  return Grader::Create(installation, std::move(device), {},
                        {.store = std::make_shared<StoredBaselines>(options)});
}

absl::StatusOr<std::unique_ptr<Service>> MakeService(const ServerOptions& options) {
  KG_ASSIGN_OR_RETURN(Catalog catalog, LoadCatalog(options));
  KG_ASSIGN_OR_RETURN(const Installation installation, Installation::Find());
  const QueueOptions queue = {.listening = !options.listen.empty(),
                              .max_queue = options.max_queue,
                              .drain_time = absl::Seconds(options.drain_seconds),
                              .tools = std::bind_front(ToolStamp, installation)};
  std::unique_ptr<Grading> grading;
  if (queue.listening) {
    // Neither a limit on the size of files nor a log that nobody reads may end the server.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    KG_ASSIGN_OR_RETURN(grading, StartJudges(installation, options));
  } else {
    grading = std::make_unique<LocalGrading>([options] { return OpenGrader(options); });
  }
  return std::make_unique<Service>(
      std::move(catalog), [options] { return OpenStore(options); }, std::move(grading), queue);
}

}  // namespace kernelgate
