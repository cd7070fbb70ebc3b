#include "fleet/dispatcher.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/status_macros.h"

namespace kernelgate::fleet {
namespace {

constexpr absl::Duration kLookInterval = absl::Milliseconds(250);
// Every worker has been heard by then.
constexpr int kRollCallEchoes = 3;
// One may have been on its way before the claim.
constexpr int kMostUnlisted = 3;
constexpr int64_t kMostResultBytes = 64 << 20;

absl::StatusOr<worker::JudgeResult> ParseResult(const std::string& bytes) {
  worker::JudgeUpdate update;
  const bool parsed = update.ParseFromString(bytes);
  if (parsed && update.has_result()) return std::move(*update.mutable_result());
  if (!parsed || update.failure().code() == 0) {
    return absl::InternalError("a worker sent a malformed result");
  }
  return AsGraderFailure(
      {static_cast<absl::StatusCode>(update.failure().code()), update.failure().message()});
}

}  // namespace

void Dispatcher::Job::Release(absl::Duration pause) {
  if (outcome) return;
  worker.clear();
  received.clear();
  unlisted = 0;
  publish_at = absl::Now() + pause;
}

void Dispatcher::Job::End(const absl::Status& status) {
  if (!outcome) outcome = status;
  ended.Signal();
}

Dispatcher::Dispatcher(std::unique_ptr<Broker> broker, const DispatcherOptions& options)
    : broker_(std::move(broker)), options_(options), roster_(options.default_gpu) {
  const absl::MutexLock lock(&mutex_);
  Survey();
}

absl::StatusOr<std::unique_ptr<Dispatcher>> Dispatcher::Start(std::unique_ptr<Broker> broker,
                                                              const DispatcherOptions& options) {
  std::unique_ptr<Dispatcher> self(new Dispatcher(std::move(broker), options));
  Broker& own = *self->broker_;
  KG_ASSIGN_OR_RETURN(auto heartbeats, own.Listen(own.subjects().Heartbeats()));
  KG_ASSIGN_OR_RETURN(auto requests, own.Listen(own.subjects().Requests(self->name_)));
  self->watcher_ = std::thread(&Dispatcher::WatchWorkers, self.get(), std::move(heartbeats));
  self->answerer_ = std::thread(&Dispatcher::AnswerWorkers, self.get(), std::move(requests));
  return self;
}

Dispatcher::~Dispatcher() {
  stopped_.Notify();
  if (watcher_.joinable()) watcher_.join();
  if (answerer_.joinable()) answerer_.join();
}

void Dispatcher::Interrupt() {
  const absl::MutexLock lock(&mutex_);
  interrupted_ = true;
}

std::shared_ptr<const FleetView> Dispatcher::ViewFleet() {
  const absl::MutexLock lock(&mutex_);
  return view_;
}

void Dispatcher::Survey() {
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

absl::StatusOr<v1::Environment> Dispatcher::DescribeGpu(const std::string& gpu) {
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

absl::StatusOr<worker::JudgeResult> Dispatcher::Run(const Task& task, const worker::JudgeCall& call,
                                                    const Listener& listener) {
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, DescribeGpu(call.request().gpu()));
  Job job;
  job.gpu = environment.device();
  job.call = call.SerializeAsString();
  job.ticket.set_task(task.name);
  job.ticket.set_task_version(task.version);
  job.ticket.set_protocol_version(options_.protocol_version);
  job.ticket.set_alone(call.alone());
  job.step.set_gate(v1::GATE_COMPILE);
  job.step.set_activity("waiting for a worker");
  worker::JobId& id = *job.ticket.mutable_job();
  id.set_server(name_);
  {
    const absl::MutexLock lock(&mutex_);
    id.set_number(++last_number_);
    jobs_[id.number()] = &job;
  }
  const absl::Status status = Follow(job, call.kind() == worker::JudgeCall::KIND_GRADE, listener);
  {
    const absl::MutexLock lock(&mutex_);
    jobs_.erase(id.number());
  }
  return status.ok() ? ParseResult(job.received) : status;
}

absl::Status Dispatcher::Follow(Job& job, bool patient, const Listener& listener) {
  while (true) {
    v1::Progress step;
    bool due = false;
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
      step = job.step;
    }
    if (listener && !listener(step)) return absl::CancelledError("cancelled");
    if (!due || broker_->QueueTicket(job.gpu, job.ticket.SerializeAsString()).ok()) continue;
    const absl::MutexLock lock(&mutex_);
    job.publish_at = absl::Now() + kLookInterval;
  }
}

void Dispatcher::WatchWorkers(std::unique_ptr<Inbox> heartbeats) {
  worker::Heartbeat echo;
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
    worker::Heartbeat heartbeat;
    if (!message.ok() || !*message || !heartbeat.ParseFromString((*message)->data)) continue;
    const absl::MutexLock lock(&mutex_);
    if (heartbeat.has_status()) {
      Hear(heartbeat);
    } else if (heartbeat.worker() == name_) {
      ++echoes_;
      for (const worker::Heartbeat& last : roster_.Tick(options_.lease_seconds)) Bury(last);
    }
  }
}

void Dispatcher::Hear(const worker::Heartbeat& heartbeat) {
  const bool changes = heartbeat.leaving() || !roster_.Knows(heartbeat.worker());
  roster_.Hear(heartbeat);
  if (changes) Survey();
  for (const worker::Heartbeat::Job& listed : heartbeat.jobs()) {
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

void Dispatcher::Bury(const worker::Heartbeat& last) {
  const std::string& name = last.status().name();
  absl::Status death = absl::UnavailableError(absl::StrCat("the worker ", name, " fell silent"));
  death.SetPayload(kWorkerDied, absl::Cord());
  Log(Severity::kWarning, "worker_died", death.message(), {{"worker", name}});
  for (const auto& [number, job] : jobs_) {
    if (job->worker == last.worker()) job->End(death);
  }
  Survey();
}

void Dispatcher::AnswerWorkers(std::unique_ptr<Inbox> requests) {
  while (!stopped_.HasBeenNotified()) {
    const auto message = requests->Next(kLookInterval);
    if (!message.ok()) stopped_.WaitForNotificationWithTimeout(kLookInterval);
    worker::WorkerRequest request;
    if (!message.ok() || !*message || !request.ParseFromString((*message)->data)) continue;
    broker_->Publish((*message)->reply_to, Reply(request).SerializeAsString()).IgnoreError();
  }
}

worker::ServerReply Dispatcher::Reply(const worker::WorkerRequest& request) {
  worker::ServerReply reply;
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
    const worker::Piece& piece = request.result();
    job.received.resize(std::min<size_t>(piece.offset(), job.received.size()));
    job.received += piece.data();
    if (std::ssize(job.received) >= std::min(piece.total_bytes(), kMostResultBytes)) {
      job.End(absl::OkStatus());
    }
  }
  return reply;
}

}  // namespace kernelgate::fleet
