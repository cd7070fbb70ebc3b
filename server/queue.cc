#include "server/queue.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"

namespace kernelgate {
namespace {

// gRPC's synchronous API has no way to be woken by a client that leaves.
constexpr absl::Duration kWaiterInterval = absl::Milliseconds(250);

// With the architecture, since a source for one may not compile for another.
std::string KindOfDevice(const v1::Environment& environment) {
  if (environment.device_kind() == v1::DEVICE_KIND_EMULATOR) return "the emulator";
  return "a GPU of type " + environment.architecture();
}

absl::Status ServerIsStopping() { return absl::UnavailableError("the server is stopping"); }

absl::Status Postponed(int64_t id, bool kept, const absl::Status& obstacle) {
  return absl::UnavailableError(absl::StrCat(
      "submission ", id, kept ? " is kept for later: " : " is not graded: ", obstacle.message()));
}

}  // namespace

Queue::Queue(const Catalog& catalog, Lazy<db::Store>& store, Grading& grading,
             const QueueOptions& options)
    : catalog_(catalog),
      grading_(grading),
      options_(options),
      backlog_([&store]() -> absl::StatusOr<std::unique_ptr<db::Backlog>> {
        KG_ASSIGN_OR_RETURN(db::Store* const opened, store.Get());
        return db::Backlog::Open(*opened);
      }),
      health_(options.listening) {}

Queue::~Queue() {
  Enter(Phase::kStopped);
  if (Crew* const running = crew()) running->Stop();
  grading_.Interrupt();
  if (keeper_.joinable()) keeper_.join();
}

void Queue::Enter(Phase phase) {
  const absl::MutexLock lock(&mutex_);
  if (phase <= phase_) return;
  phase_ = phase;
  if (phase == Phase::kStopped) stopped_.Notify();
}

Queue::Phase Queue::phase() {
  const absl::MutexLock lock(&mutex_);
  return phase_;
}

Crew* Queue::crew() {
  const absl::MutexLock lock(&mutex_);
  return crew_.get();
}

absl::Status Queue::Start() {
  if (crew() != nullptr) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(db::Backlog* const backlog, backlog_.Get());
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, grading_.Describe());
  {
    const absl::MutexLock lock(&mutex_);
    if (crew_ != nullptr) return absl::OkStatus();
    if (phase_ != Phase::kOpen) return ServerIsStopping();
    if (options_.listening) device_ = KindOfDevice(environment);
    crew_ = std::make_unique<Crew>(catalog_, *backlog, grading_, health_, board_, options_.threads,
                                   options_.interval);
    keeper_ = std::thread(&Queue::Tend, this);
  }
  health_.SetStore(Inherit(*backlog));
  return absl::OkStatus();
}

void Queue::Tend() {
  db::Backlog& backlog = **backlog_.Get();
  while (!stopped_.WaitForNotificationWithTimeout(options_.interval)) {
    health_.SetGrading(grading_.Prepare());
    if (health_.StoreIsTroubled()) health_.SetStore(backlog.Probe());
    if (const absl::Status looked = Inherit(backlog); !looked.ok()) health_.SetStore(looked);
    if (health_.Trouble().ok()) {
      crew()->Wake();
    } else {
      board_.PostChangeToAll();
    }
  }
}

absl::Status Queue::Inherit(db::Backlog& backlog) {
  std::string own;
  if (health_.Trouble().ok()) {
    const absl::MutexLock lock(&mutex_);
    if (phase_ == Phase::kOpen) own = device_;
  }
  const auto wanted = [&](const std::string& device, const std::string& task) {
    return device == own && catalog_.tasks().contains(task);
  };
  KG_ASSIGN_OR_RETURN(const bool adopted, backlog.Inherit(wanted));
  if (adopted) crew()->Wake();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> Queue::Add(db::Backlog& backlog,
                                                const std::vector<db::Submission>& submissions) {
  std::string device;
  {
    const absl::MutexLock lock(&mutex_);
    if (phase_ != Phase::kOpen) return ServerIsStopping();
    device = device_;
  }
  KG_RETURN_IF_ERROR(health_.Trouble());
  auto ids = backlog.Add(submissions, device, options_.max_queue, absl::Now());
  if (absl::IsOutOfRange(ids.status())) return absl::ResourceExhaustedError(ids.status().message());
  if (ids.ok()) {
    crew()->Wake();
  } else if (!absl::IsInvalidArgument(ids.status())) {
    health_.SetStore(ids.status());
    board_.PostChangeToAll();
  }
  return ids;
}

absl::StatusOr<std::vector<int64_t>> Queue::Accept(const std::vector<db::Submission>& submissions) {
  KG_RETURN_IF_ERROR(Start());
  db::Backlog& backlog = **backlog_.Get();
  auto ids = Add(backlog, submissions);
  if (ids.ok() || absl::IsInvalidArgument(ids.status())) return ids;
  auto repeats = backlog.FindRepeats(submissions);
  if (repeats.ok() || absl::IsInvalidArgument(repeats.status())) return repeats;
  return absl::Status(ids.status().code(),
                      absl::StrCat(ids.status().message(), "; nothing was accepted"));
}

absl::Status Queue::Obstacle(db::Backlog& backlog, const db::Fate& fate) {
  if (phase() == Phase::kStopped) return ServerIsStopping();
  if (fate.server == backlog.presence().number()) return health_.Trouble();
  if (backlog.presence().IsAlive(fate.server)) return absl::OkStatus();
  KG_RETURN_IF_ERROR(Inherit(backlog));
  KG_RETURN_IF_ERROR(health_.Trouble());
  return absl::UnavailableError(
      absl::StrCat("its server has stopped, and another must have its task and ", fate.device));
}

absl::StatusOr<db::Fate> Queue::Wait(int64_t id, const Waiter& waiter) {
  KG_ASSIGN_OR_RETURN(db::Backlog* const backlog, backlog_.Get());
  Noticeboard::Reader reader(board_, id);
  while (true) {
    absl::StatusOr<db::Fate> fate = backlog->store().GetFate(id);
    if (!fate.ok()) return Postponed(id, options_.listening, fate.status());
    if (fate->server == 0) return fate;
    if (const absl::Status obstacle = Obstacle(*backlog, *fate); !obstacle.ok()) {
      // It may have been finished or adopted meanwhile.
      if (backlog->store().GetFate(id).value_or(*fate).server != fate->server) continue;
      return Postponed(id, !fate->device.empty(), obstacle);
    }
    // Of what another process does there is no news.
    const bool own = fate->server == backlog->presence().number();
    const absl::Time next_look = absl::Now() + absl::Seconds(own ? 10 : 0);
    Noticeboard::News news;
    do {
      news = reader.Await(kWaiterInterval);
      if (news.step && waiter.show) waiter.show(*news.step);
      if (waiter.has_left()) return absl::CancelledError("the call was cancelled");
    } while (!news.changed && absl::Now() < next_look);
  }
}

void Queue::Cancel(int64_t id) {
  if (phase() != Phase::kOpen) return;
  // If this cannot be stored, the submission is graded after all.
  if (!(*backlog_.Get())->Fail(id, absl::CancelledError("its client cancelled it")).ok()) return;
  crew()->Drop(id);
  board_.PostChange(id);
}

void Queue::Drain() {
  Enter(Phase::kDraining);
  health_.Watch(nullptr);
  Crew* const running = crew();
  const bool finished =
      running == nullptr ||
      (running->AwaitIdle(absl::Now() + options_.drain_time) && health_.Trouble().ok());
  if (running != nullptr) running->Stop();
  // Failing this, the next server to open the database does it.
  if (!finished && !options_.listening) (*backlog_.Get())->Abandon().IgnoreError();
  Enter(Phase::kStopped);
  board_.PostChangeToAll();
}

}  // namespace kernelgate
