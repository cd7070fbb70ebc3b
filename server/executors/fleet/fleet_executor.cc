#include "server/executors/fleet/fleet_executor.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/status_macros.h"
#include "scheduler/fair_share.h"

namespace kernelgate::fleet {
namespace {

constexpr absl::Duration kLookInterval = absl::Milliseconds(250);
// Every worker has been heard by then.
constexpr int kRollCallEchoes = 3;
// One may have been on its way before the claim.
constexpr int kMostUnlisted = 3;
constexpr int64_t kMostResultBytes = 64 << 20;

absl::StatusOr<ipc::CallResult> ParseResult(const std::string& bytes) {
  ipc::CallUpdate update;
  const bool parsed = update.ParseFromString(bytes);
  if (parsed && update.has_result()) return std::move(*update.mutable_result());
  if (!parsed || update.failure().code() == 0) {
    return absl::InternalError("a worker sent a malformed result");
  }
  return AsGraderFailure(
      {static_cast<absl::StatusCode>(update.failure().code()), update.failure().message()});
}

}  // namespace

void FleetExecutor::Job::Release(absl::Duration pause) {
  if (outcome) return;
  worker.clear();
  received.clear();
  unlisted = 0;
  publish_at = absl::Now() + pause;
}

void FleetExecutor::Job::End(const absl::Status& status) {
  if (!outcome) outcome = status;
  ended.Signal();
}

FleetExecutor::FleetExecutor(std::unique_ptr<Broker> broker, const FleetOptions& options)
    : broker_(std::move(broker)), options_(options), roster_(options.default_gpu) {
  const absl::MutexLock lock(&mutex_);
  Survey();
}

absl::StatusOr<std::unique_ptr<FleetExecutor>> FleetExecutor::Start(std::unique_ptr<Broker> broker,
                                                                    const FleetOptions& options) {
  std::unique_ptr<FleetExecutor> self(new FleetExecutor(std::move(broker), options));
  Broker& own = *self->broker_;
  KG_ASSIGN_OR_RETURN(auto heartbeats, own.Listen(own.subjects().Heartbeats()));
  KG_ASSIGN_OR_RETURN(auto requests, own.Listen(own.subjects().Requests(self->name_)));
  self->watcher_ = std::thread(&FleetExecutor::WatchWorkers, self.get(), std::move(heartbeats));
  self->answerer_ = std::thread(&FleetExecutor::AnswerWorkers, self.get(), std::move(requests));
  return self;
}

FleetExecutor::~FleetExecutor() {
  stopped_.Notify();
  if (watcher_.joinable()) watcher_.join();
  if (answerer_.joinable()) answerer_.join();
}

void FleetExecutor::Interrupt() {
  const absl::MutexLock lock(&mutex_);
  interrupted_ = true;
}

std::shared_ptr<const FleetView> FleetExecutor::ViewFleet() {
  const absl::MutexLock lock(&mutex_);
  return view_;
}

int FleetExecutor::slots() {
  const absl::MutexLock lock(&mutex_);
  int slots = 0;
  for (const WorkerPool& pool : view_->pools) slots += pool.slots;
  return slots;
}

void FleetExecutor::Survey() {
  FleetView view = {roster_.Pools(), absl::OkStatus()};
  const WorkerPool* const usual = view.Find("");
  if (!broker_->connected()) {
    view.trouble = absl::UnavailableError("the broker is out of reach");
  } else if (usual == nullptr || usual->slots == 0) {
    view.trouble = absl::UnavailableError(absl::StrCat(
        "there is no worker", options_.default_gpu.empty() ? "" : " with ", options_.default_gpu));
  }
  view_ = std::make_shared<const FleetView>(std::move(view));
}

absl::StatusOr<v1::Environment> FleetExecutor::DescribeGpu(const std::string& gpu) {
  const absl::MutexLock lock(&mutex_);
  if (const WorkerPool* pool = view_->Find(gpu)) return pool->environment;
  if (gpu.empty() || echoes_ < kRollCallEchoes) {
    return absl::UnavailableError("no worker with that GPU has joined yet");
  }
  std::string known;
  for (const WorkerPool& pool : view_->pools) {
    absl::StrAppend(&known, known.empty() ? "; it has \"" : ", \"", pool.environment.device(),
                    "\"");
  }
  return absl::FailedPreconditionError(
      absl::StrCat("this server's fleet has no \"", Printable(gpu, 128), "\"", known));
}

absl::StatusOr<ipc::CallResult> FleetExecutor::Run(const Task& task, const ipc::Call& call,
                                                   const CallListener& listener) {
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, DescribeGpu(call.spec().gpu()));
  Job job;
  job.gpu = environment.device();
  job.owner = call.spec().owner();
  job.call = call.SerializeAsString();
  job.ticket.set_task(task.name);
  job.ticket.set_task_version(task.version);
  job.ticket.set_protocol_version(options_.protocol_version);
  job.ticket.set_alone(call.alone());
  job.step.set_gate(v1::GATE_COMPILE);
  job.step.set_activity("waiting for a worker");
  ipc::JobId& id = *job.ticket.mutable_job();
  id.set_server(name_);
  {
    const absl::MutexLock lock(&mutex_);
    id.set_number(++last_number_);
    jobs_[id.number()] = &job;
  }
  const absl::Status status = Follow(job, call.kind() == ipc::Call::KIND_GRADE, listener);
  {
    const absl::MutexLock lock(&mutex_);
    jobs_.erase(id.number());
  }
  // If this is lost, the worker's next heartbeat has it sent again.
  if (!status.ok() && !job.worker.empty()) {
    broker_->Publish(broker_->subjects().Drops(job.worker), id.SerializeAsString()).IgnoreError();
  }
  return status.ok() ? ParseResult(job.received) : status;
}

absl::Status FleetExecutor::Follow(Job& job, bool patient, const CallListener& listener) {
  while (true) {
    v1::Progress step;
    bool due = false;
    bool beyond_slots = false;
    {
      const absl::MutexLock lock(&mutex_);
      const auto is_due = [&job] { return job.worker.empty() && absl::Now() >= job.publish_at; };
      if (!job.outcome && !is_due()) job.ended.WaitWithTimeout(&mutex_, kLookInterval);
      if (job.outcome) return *job.outcome;
      if (interrupted_) return absl::UnavailableError("the server is stopping");
      if (!patient && (!broker_->connected() || view_->Find(job.gpu)->workers.empty())) {
        return absl::UnavailableError("no worker is within reach");
      }
      due = is_due();
      if (due) job.publish_at = absl::Now() + options_.republish;
      beyond_slots = MayGoBeyondSlots(job);
      if (beyond_slots) job.sent_beyond_slots = absl::Now();
      step = job.step;
    }
    if (listener.show) listener.show(step);
    if (listener.wanted && !listener.wanted()) return absl::CancelledError("cancelled");
    if (beyond_slots) {
      broker_->QueueTicket(Subjects::BeyondSlots(job.gpu), job.ticket.SerializeAsString())
          .IgnoreError();
    }
    if (!due || broker_->QueueTicket(job.gpu, job.ticket.SerializeAsString()).ok()) continue;
    const absl::MutexLock lock(&mutex_);
    job.publish_at = absl::Now() + kLookInterval;
  }
}

bool FleetExecutor::MayGoBeyondSlots(const Job& job) const {
  const absl::Time lately = absl::Now() - absl::Seconds(2);
  if (!job.worker.empty() || job.ticket.alone() || job.sent_beyond_slots > lately) return false;
  PlacesHeld held;
  int total = 0;
  for (const auto& [number, other] : jobs_) {
    if (other->gpu != job.gpu || (other->worker.empty() && other->sent_beyond_slots <= lately)) {
      continue;
    }
    ++held[other->owner];
    ++total;
  }
  const int slots = view_->Find(job.gpu)->slots;
  return total >= slots && MayTakePlace(slots, held, job.owner);
}

void FleetExecutor::WatchWorkers(std::unique_ptr<Inbox> heartbeats) {
  ipc::Heartbeat echo;
  echo.set_worker(name_);
  uint64_t reconnects = 0;
  for (absl::Time next_echo = absl::Now(); !stopped_.HasBeenNotified();) {
    if (absl::Now() >= next_echo) {
      next_echo = absl::Now() + absl::Seconds(1);
      broker_->Publish(broker_->subjects().Heartbeats(), echo.SerializeAsString()).IgnoreError();
      const uint64_t before = std::exchange(reconnects, broker_->reconnects());
      const absl::MutexLock lock(&mutex_);
      for (const auto& [number, job] : jobs_) {
        if (before != reconnects) job->publish_at = absl::InfinitePast();
      }
      Survey();
    }
    const auto message = heartbeats->Next(kLookInterval);
    if (!message.ok()) stopped_.WaitForNotificationWithTimeout(kLookInterval);
    ipc::Heartbeat heartbeat;
    if (!message.ok() || !*message || !heartbeat.ParseFromString((*message)->data)) continue;
    const absl::MutexLock lock(&mutex_);
    if (heartbeat.has_status()) {
      Hear(heartbeat);
    } else if (heartbeat.worker() == name_) {
      ++echoes_;
      for (const ipc::Heartbeat& last : roster_.Tick(options_.lease_seconds)) Bury(last);
    }
  }
}

void FleetExecutor::Hear(const ipc::Heartbeat& heartbeat) {
  const bool changes = heartbeat.leaving() || !roster_.Knows(heartbeat.worker());
  roster_.Hear(heartbeat);
  if (changes) Survey();
  for (const ipc::Heartbeat::Job& listed : heartbeat.jobs()) {
    if (listed.id().server() != name_) continue;
    const auto found = jobs_.find(listed.id().number());
    if (found != jobs_.end() && found->second->worker == heartbeat.worker()) {
      found->second->unlisted = -1;
      if (listed.has_progress()) found->second->step = listed.progress();
    } else if (listed.has_progress()) {
      broker_
          ->Publish(broker_->subjects().Drops(heartbeat.worker()), listed.id().SerializeAsString())
          .IgnoreError();
    }
  }
  for (const auto& [number, job] : jobs_) {
    if (job->worker != heartbeat.worker()) continue;
    if (++job->unlisted >= kMostUnlisted || heartbeat.leaving()) job->Release(absl::ZeroDuration());
  }
}

void FleetExecutor::Bury(const ipc::Heartbeat& last) {
  const std::string& name = last.status().name();
  absl::Status death = absl::UnavailableError(absl::StrCat("the worker ", name, " fell silent"));
  death.SetPayload(kWorkerDied, absl::Cord());
  Log(Severity::kWarning, "worker_died", death.message(), {{"worker", name}});
  for (const auto& [number, job] : jobs_) {
    if (job->worker == last.worker()) job->End(death);
  }
  Survey();
}

void FleetExecutor::AnswerWorkers(std::unique_ptr<Inbox> requests) {
  while (!stopped_.HasBeenNotified()) {
    const auto message = requests->Next(kLookInterval);
    if (!message.ok()) stopped_.WaitForNotificationWithTimeout(kLookInterval);
    ipc::WorkerRequest request;
    if (!message.ok() || !*message || !request.ParseFromString((*message)->data)) continue;
    broker_->Publish((*message)->reply_to, Reply(request).SerializeAsString()).IgnoreError();
  }
}

ipc::ServerReply FleetExecutor::Reply(const ipc::WorkerRequest& request) {
  ipc::ServerReply reply;
  const absl::MutexLock lock(&mutex_);
  const auto found = jobs_.find(request.job());
  reply.set_stale(true);
  if (found == jobs_.end() || found->second->outcome) return reply;
  Job& job = *found->second;
  if (job.worker.empty() && request.has_claim() && roster_.Knows(request.worker())) {
    job.worker = request.worker();
  } else if (job.worker.empty()) {
    // It is refused, or claimed by a worker whose death would go unseen. Its ticket is used up.
    job.Release(kLookInterval);
    if (request.has_refusal() && echoes_ >= kRollCallEchoes &&
        !roster_.CanServe(job.gpu, job.ticket)) {
      job.End(absl::FailedPreconditionError(absl::StrCat(
          "no worker with ", job.gpu, " has version ", job.ticket.task_version(), " of ",
          job.ticket.task(), " and protocol ", job.ticket.protocol_version())));
    }
  }
  if (job.worker.empty() || job.worker != request.worker()) return reply;
  reply.set_stale(false);
  if (request.has_claim()) {
    const size_t offset = std::min<size_t>(request.claim(), job.call.size());
    reply.mutable_call()->set_offset(offset);
    reply.mutable_call()->set_total_bytes(job.call.size());
    reply.mutable_call()->set_data(job.call.substr(offset, broker_->piece_bytes()));
  } else if (request.has_result()) {
    const ipc::Piece& piece = request.result();
    job.received.resize(std::min<size_t>(piece.offset(), job.received.size()));
    job.received += piece.data();
    if (std::ssize(job.received) >= std::min(piece.total_bytes(), kMostResultBytes)) {
      job.End(absl::OkStatus());
    }
  }
  return reply;
}

}  // namespace kernelgate::fleet
