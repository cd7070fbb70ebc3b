#include "server/executors/fleet/worker.h"

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/status_macros.h"
#include "catalog/task_lookup.h"
#include "proto/describe.h"
#include "server/executors/fleet/roster.h"

namespace kernelgate::fleet {
namespace {

constexpr absl::Duration kRetryPause = absl::Milliseconds(250);
constexpr absl::Duration kDropWait = absl::Milliseconds(100);
constexpr absl::Duration kBeatInterval = absl::Seconds(1);
// After that a ticket or a result is let go, and the server has the job done again.
constexpr absl::Duration kClaimPatience = absl::Seconds(1);
constexpr absl::Duration kResultPatience = absl::Seconds(30);
// An idle consumer cannot be told from one that the broker has lost.
constexpr absl::Duration kConsumerLifetime = absl::Seconds(20);

}  // namespace

Worker::Worker(Broker& broker, const Catalog& catalog, Executor& executor,
               const WorkerOptions& options, const ipc::CardInfo& card)
    : broker_(broker), catalog_(catalog), executor_(executor), options_(options) {
  identity_.set_worker(NewName());
  identity_.set_tools(options.tools);
  v1::ServerStatus::Worker& status = *identity_.mutable_status();
  status.set_name(options.name);
  status.set_cards(executor.cards());
  *status.mutable_environment() = card.environment();
  status.mutable_compilers()->Add(options.compilers.begin(), options.compilers.end());
  status.mutable_python_packages()->Add(options.python_packages.begin(),
                                        options.python_packages.end());
  if (!IsCompileWorker(identity_)) *identity_.mutable_card() = card;
  for (const auto& [name, task] : catalog.tasks()) identity_.add_task_versions(task.version);
}

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(Broker& broker, const Catalog& catalog,
                                                      Executor& executor,
                                                      const WorkerOptions& options) {
  KG_ASSIGN_OR_RETURN(const ipc::CardInfo card, executor.DescribeCard());
  std::unique_ptr<Worker> self(new Worker(broker, catalog, executor, options, card));
  KG_ASSIGN_OR_RETURN(auto drops, broker.Listen(broker.subjects().Drops(self->identity_.worker())));
  self->Beat(false);
  self->heart_ = std::thread(&Worker::KeepBeating, self.get(), std::move(drops));
  for (const Queue queue : {Queue::kUsual, Queue::kBeyondSlots, Queue::kCompiled}) {
    if (queue == Queue::kCompiled && IsCompileWorker(self->identity_)) continue;
    self->pullers_.emplace_back(&Worker::PullJobs, self.get(), queue);
  }
  return self;
}

Worker::~Worker() {
  if (pullers_.empty()) return;
  const absl::Time deadline = absl::Now() + options_.drain_time;
  {
    const absl::MutexLock lock(&mutex_);
    stopping_ = true;
    mutex_.AwaitWithDeadline(absl::Condition(this, &Worker::IsEmpty), deadline);
  }
  given_up_.Notify();
  executor_.Interrupt();
  for (std::thread& puller : pullers_) puller.join();
  { const absl::MutexLock lock(&mutex_, absl::Condition(this, &Worker::IsEmpty)); }
  ended_.Notify();
  heart_.join();
  Beat(true);
}

std::string Worker::NameOf(Queue queue) const {
  std::string gpu =
      IsCompileWorker(identity_) ? Subjects::kNoGpu : identity_.status().environment().device();
  if (queue == Queue::kUsual) return gpu;
  return queue == Queue::kCompiled ? Subjects::Compiled(gpu) : Subjects::BeyondSlots(gpu);
}

bool Worker::HasRoom(Queue queue) const {
  if (!fit_ || alone_ || waiting_to_be_alone_ > 0) return false;
  if (queue == Queue::kCompiled) {
    return running_compiled_ < kCompiledJobsPerCard * identity_.status().cards();
  }
  return running_ - running_compiled_ < (queue == Queue::kUsual ? 1 : 2) * options_.slots;
}

bool Worker::IsEmpty() const { return jobs_.empty(); }

void Worker::Beat(bool leaving) {
  ipc::Heartbeat heartbeat = identity_;
  heartbeat.set_leaving(leaving);
  v1::ServerStatus::Worker& status = *heartbeat.mutable_status();
  const CardUse use = executor_.ReportCards();
  status.set_busy_share(use.busy_share);
  heartbeat.set_held_seconds(absl::ToDoubleSeconds(use.held));
  *status.mutable_compiles() = executor_.ReportCompiles();
  {
    const absl::MutexLock lock(&mutex_);
    status.set_slots(fit_ && !stopping_ ? options_.slots : 0);
    status.set_running(running_);
    for (const auto& [key, job] : jobs_) {
      ipc::Heartbeat::Job& listed = *heartbeat.add_jobs();
      listed.mutable_id()->set_server(key.first);
      listed.mutable_id()->set_number(key.second);
      if (job.step) *listed.mutable_progress() = *job.step;
    }
  }
  broker_.Publish(broker_.subjects().Heartbeats(), heartbeat.SerializeAsString()).IgnoreError();
}

void Worker::KeepBeating(std::unique_ptr<Inbox> drops) {
  for (absl::Time next_beat = absl::Now() + kBeatInterval; !ended_.HasBeenNotified();) {
    if (absl::Now() >= next_beat) {
      next_beat = absl::Now() + kBeatInterval;
      Beat(false);
    }
    const auto drop = drops->Next(kDropWait);
    if (!drop.ok()) ended_.WaitForNotificationWithTimeout(kDropWait);
    ipc::JobId id;
    if (!drop.ok() || !*drop || !id.ParseFromString((*drop)->data)) continue;
    const absl::MutexLock lock(&mutex_);
    const auto job = jobs_.find({id.server(), id.number()});
    if (job != jobs_.end()) job->second.dropped = true;
  }
}

void Worker::CheckGrading() {
  const absl::Status status = executor_.Prepare();
  const absl::MutexLock lock(&mutex_);
  if (std::exchange(fit_, status.ok()) == status.ok() || stopping_) return;
  Log(status.ok() ? Severity::kNotice : Severity::kWarning, status.ok() ? "serving" : "not_serving",
      absl::StrCat(status.ok() ? "serving again" : "not serving: ", status.message()));
}

void Worker::PullJobs(Queue queue) {
  const auto has_room = [&] { return stopping_ || HasRoom(queue); };
  std::unique_ptr<Inbox> tickets;
  uint64_t reconnects = 0;
  absl::Time checked = absl::Now();
  absl::Time last_sign = absl::Now();
  while (true) {
    if (queue == Queue::kUsual && absl::Now() - checked >= kBeatInterval) {
      CheckGrading();
      checked = absl::Now();
    }
    {
      const absl::MutexLock lock(&mutex_);
      if (!mutex_.AwaitWithTimeout(absl::Condition(&has_room), kBeatInterval)) continue;
      if (stopping_) return;
    }
    const uint64_t before = std::exchange(reconnects, broker_.reconnects());
    if (tickets == nullptr || before != reconnects || absl::Now() - last_sign > kConsumerLifetime) {
      tickets = broker_.PullTickets(NameOf(queue)).value_or(nullptr);
      last_sign = absl::Now();
    }
    const auto message =
        tickets == nullptr ? absl::UnavailableError("") : tickets->Next(kBeatInterval);
    ipc::Ticket ticket;
    if (!message.ok()) {
      tickets.reset();
      absl::SleepFor(kRetryPause);
    } else if (*message && ticket.ParseFromString((*message)->data)) {
      last_sign = absl::Now();
      Begin(ticket, queue);
    }
  }
}

void Worker::Begin(const ipc::Ticket& ticket, Queue queue) {
  if (!Accepts(identity_, ticket)) {
    ipc::WorkerRequest refusal;
    refusal.set_refusal(true);
    Tell(ticket.job(), refusal, absl::ZeroDuration()).IgnoreError();
    return Log(Severity::kRoutine, "refused",
               "this worker lacks the version of a job's task or protocol, or a compiler",
               {{"task", ticket.task()}, {"task_version", ticket.task_version()}});
  }
  // It is claimed only then, so that it is not blamed for what the others do. And one that is to
  // run alone may have begun during the pull.
  const auto may_begin = [&] { return stopping_ || (ticket.alone() ? running_ == 0 : !alone_); };
  const absl::MutexLock lock(&mutex_);
  waiting_to_be_alone_ += ticket.alone() ? 1 : 0;
  while (!mutex_.AwaitWithTimeout(absl::Condition(&may_begin), kBeatInterval)) {
    mutex_.Unlock();
    CheckGrading();
    mutex_.Lock();
  }
  waiting_to_be_alone_ -= ticket.alone() ? 1 : 0;
  if (stopping_ || !jobs_.try_emplace({ticket.job().server(), ticket.job().number()}).second)
    return;
  ++running_;
  if (queue == Queue::kCompiled) ++running_compiled_;
  alone_ = ticket.alone();
  std::thread(&Worker::Serve, this, ticket, queue).detach();
}

void Worker::Serve(const ipc::Ticket& ticket, Queue queue) {
  const Key key = {ticket.job().server(), ticket.job().number()};
  absl::StatusOr<ipc::Call> call = Claim(ticket.job());
  const ipc::CallUpdate update = call.ok() ? Perform(key, std::move(*call)) : ipc::CallUpdate();
  {
    const absl::MutexLock lock(&mutex_);
    --running_;
    if (queue == Queue::kCompiled) --running_compiled_;
    alone_ = false;
  }
  // What a stopping worker has cut short, the server takes back when the worker has left.
  if (call.ok() && (update.has_result() || !given_up_.HasBeenNotified()))
    Deliver(ticket.job(), update);
  const absl::MutexLock lock(&mutex_);
  jobs_.erase(key);
}

absl::StatusOr<ipc::Call> Worker::Claim(const ipc::JobId& job) {
  std::string bytes;
  for (bool whole = false; !whole;) {
    ipc::WorkerRequest request;
    request.set_claim(std::ssize(bytes));
    KG_ASSIGN_OR_RETURN(const ipc::Piece piece, Tell(job, request, kClaimPatience));
    bytes += piece.data();
    whole = piece.data().empty() || std::ssize(bytes) >= piece.total_bytes();
  }
  ipc::Call call;
  if (!call.ParseFromString(bytes)) return absl::DataLossError("the call is malformed");
  return call;
}

ipc::CallUpdate Worker::Perform(const Key& key, ipc::Call call) {
  if (call.has_compiled() && !CanUseCompiled(identity_, call)) call.clear_compiled();
  const auto wanted = [&] {
    const absl::MutexLock lock(&mutex_);
    return !jobs_.at(key).dropped && !given_up_.HasBeenNotified();
  };
  const auto show = [&](const v1::Progress& step) {
    const absl::MutexLock lock(&mutex_);
    jobs_.at(key).step = step;
  };
  const absl::StatusOr<SharedTask> task = TaskOfSpec(catalog_, call.spec());
  absl::StatusOr<ipc::CallResult> result =
      task.ok() ? executor_.Run(**task, call, {wanted, show}) : task.status();
  ipc::CallUpdate update;
  if (!result.ok()) {
    update.mutable_failure()->set_code(result.status().raw_code());
    update.mutable_failure()->set_message(std::string(result.status().message()));
    Log(Severity::kRoutine, "failed", result.status().message(), {{"task", call.spec().task()}});
    return update;
  }
  if (result->has_grade()) {
    v1::Grade& grade = *result->mutable_grade();
    grade.set_worker(options_.name);
    if (IsCompileWorker(identity_)) grade.set_compile_worker(options_.name);
    Log(Severity::kRoutine, "graded", EnumLabel(v1::Verdict_Name(grade.verdict())),
        {{"task", grade.task()}});
  }
  if (result->has_compiled()) {
    result->mutable_compiled()->mutable_grade()->set_compile_worker(options_.name);
    Log(Severity::kRoutine, "compiled", "it passed gate 1", {{"task", call.spec().task()}});
  }
  *update.mutable_result() = *std::move(result);
  return update;
}

void Worker::Deliver(const ipc::JobId& job, const ipc::CallUpdate& update) {
  const std::string bytes = update.SerializeAsString();
  const size_t step = broker_.piece_bytes();
  for (size_t offset = 0; offset < bytes.size(); offset += step) {
    ipc::WorkerRequest request;
    request.mutable_result()->set_offset(offset);
    request.mutable_result()->set_total_bytes(bytes.size());
    request.mutable_result()->set_data(bytes.substr(offset, step));
    if (!Tell(job, std::move(request), kResultPatience).ok()) return;
  }
}

absl::StatusOr<ipc::Piece> Worker::Tell(const ipc::JobId& job, ipc::WorkerRequest request,
                                        absl::Duration patience) {
  request.set_worker(identity_.worker());
  request.set_job(job.number());
  const std::string bytes = request.SerializeAsString();
  const absl::Time deadline = absl::Now() + patience;
  while (true) {
    const absl::StatusOr<std::string> answer =
        broker_.Ask(broker_.subjects().Requests(job.server()), bytes);
    if (answer.ok()) {
      ipc::ServerReply reply;
      if (!reply.ParseFromString(*answer) || reply.stale()) return absl::CancelledError("stale");
      return std::move(*reply.mutable_call());
    }
    // A dead server's tickets must not hold slots. One that is only reconnecting publishes anew.
    const bool orphan = request.has_claim() && absl::IsNotFound(answer.status());
    if (orphan || absl::Now() >= deadline ||
        given_up_.WaitForNotificationWithTimeout(kRetryPause)) {
      return answer.status();
    }
  }
}

}  // namespace kernelgate::fleet
