// kernelgate-judge: the process in which a listening server's Grader lives, with the device.
//
// Only JudgeProcess starts it. It has one thread for each call, and ends with _exit, since those
// threads may be anywhere. Its workers die with it.

#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "sandbox/channel.h"
#include "server/executors/judge_process.h"
#include "server/executors/local_grading.h"
#include "server/setup.h"

namespace kernelgate {
namespace {

struct Bench {
  Catalog catalog;
  std::unique_ptr<Grader> grader;
};

absl::StatusOr<Bench> OpenBench(sandbox::Channel& control) {
  KG_ASSIGN_OR_RETURN(const auto start, control.ReceiveAs<ipc::JudgeStart>());
  ServerOptions options;
  options.database = start.database();
  options.baseline_folder = start.baseline_folder();
  options.device = static_cast<DeviceChoice>(start.device());
  options.task_folders.assign(start.task_folders().begin(), start.task_folders().end());
  KG_ASSIGN_OR_RETURN(Catalog catalog, LoadCatalog(options));
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Grader> grader, OpenGrader(options));
  KG_RETURN_IF_ERROR(CheckFitness(*grader));
  return Bench{std::move(catalog), std::move(grader)};
}

void SendLastUpdate(sandbox::Channel& channel, absl::StatusOr<ipc::JudgeResult> result) {
  ipc::JudgeUpdate update;
  if (result.ok()) {
    *update.mutable_result() = *std::move(result);
  } else {
    update.mutable_failure()->set_code(result.status().raw_code());
    update.mutable_failure()->set_message(std::string(result.status().message()));
  }
  channel.Send(update.SerializeAsString()).IgnoreError();
}

absl::StatusOr<ipc::JudgeResult> HearCall(const Bench& bench, sandbox::Channel& channel,
                                          int socket) {
  KG_ASSIGN_OR_RETURN(const auto call, channel.ReceiveAs<ipc::JudgeCall>());
  const absl::StatusOr<const Task*> task = bench.catalog.Find(call.request().task());
  if (!task.ok() || (*task)->version != call.task_version()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the files of the task ", call.request().task(),
                     " have changed since the server started; restart it"));
  }
  const auto report = [&](const v1::Progress& progress) {
    ipc::JudgeUpdate update;
    *update.mutable_progress() = progress;
    pollfd cancellation = {socket, POLLIN, 0};
    return channel.Send(update.SerializeAsString()).ok() && poll(&cancellation, 1, 0) <= 0;
  };
  absl::Status unfit;
  absl::StatusOr<ipc::JudgeResult> result = Answer(*bench.grader, **task, call, report, unfit);
  if (unfit.ok()) return result;
  // Without an answer, or the server might try again here.
  std::fprintf(stderr, "%s\n", std::string(unfit.message()).c_str());
  _exit(1);
}

[[noreturn]] void ServeAsJudge() {
  // A server that died before this has closed the channel.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGXFSZ, SIG_IGN);
  // Short-lived threads would in time fill eight arenas for each CPU, each to its own peak.
  mallopt(M_ARENA_MAX, 2);
  sandbox::Channel control = sandbox::Channel::ToParent();
  const absl::StatusOr<Bench> bench = OpenBench(control);
  if (!bench.ok()) {
    SendLastUpdate(control, bench.status());
    _exit(1);
  }
  ipc::JudgeResult greeting;
  *greeting.mutable_environment() = bench->grader->environment();
  for (const std::string& twin : bench->grader->card().device().Twins()) greeting.add_twins(twin);
  SendLastUpdate(control, greeting);

  while (true) {
    std::vector<ScopedFd> sockets;
    const absl::StatusOr<std::string> message = control.Receive(&sockets);
    if (!message.ok()) _exit(0);
    if (*message == JudgeProcess::kPing) control.Send(*message).IgnoreError();
    for (ScopedFd& socket : sockets) {
      std::thread([&bench, socket = std::move(socket)]() mutable {
        const int number = socket.get();
        sandbox::Channel channel(std::move(socket));
        SendLastUpdate(channel, HearCall(*bench, channel, number));
        malloc_trim(0);
      }).detach();
    }
  }
}

}  // namespace
}  // namespace kernelgate

int main() { kernelgate::ServeAsJudge(); }
