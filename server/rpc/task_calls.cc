#include "server/rpc/task_calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "catalog/prompt.h"

namespace kernelgate {
namespace {

constexpr int kMaxTasksOnPage = 1000;
constexpr size_t kMaxTaskPageBytes = 1 << 20;

v1::Task ToMessage(const Task& task) {
  v1::Task message;
  message.set_name(task.name);
  message.set_version(task.version);
  message.set_signature(task.Declaration());
  *message.mutable_definition() = task.definition;
  return message;
}

}  // namespace

absl::StatusOr<v1::ListTasksResponse> PageOfTasks(const Catalog& catalog,
                                                  const v1::ListTasksRequest& request) {
  if (request.page_size() < 0) return absl::InvalidArgumentError("the page size is negative");
  // A token is the name of its page's first task.
  const std::string& token = request.page_token();
  const bool paged = request.page_size() > 0 || !token.empty();
  const int size =
      request.page_size() == 0 ? kMaxTasksOnPage : std::min(request.page_size(), kMaxTasksOnPage);
  const auto tasks = paged ? catalog.tasks(token, size + 1) : catalog.tasks();
  auto next = token.empty() ? tasks.begin() : tasks.find(token);
  if (!token.empty() && next == tasks.end()) {
    return absl::InvalidArgumentError("the page token is not one that this server gave");
  }
  v1::ListTasksResponse page;
  for (size_t bytes = 0; next != tasks.end(); ++next) {
    v1::Task task = ToMessage(next->second);
    bytes += task.ByteSizeLong();
    if (paged && !page.tasks().empty() &&
        (page.tasks_size() == size || bytes > kMaxTaskPageBytes)) {
      page.set_next_page_token(next->first);
      break;
    }
    *page.add_tasks() = std::move(task);
  }
  return page;
}

absl::StatusOr<v1::Task> TaskWithPrompt(const Catalog& catalog, Executor& executor,
                                        const std::string& name) {
  KG_ASSIGN_OR_RETURN(const Task* task, catalog.Find(name));
  KG_ASSIGN_OR_RETURN(const v1::Environment environment, executor.Describe());
  const bool emulated = environment.device_kind() == v1::DEVICE_KIND_EMULATOR;
  v1::Task message = ToMessage(*task);
  message.set_prompt(
      WritePrompt(*task, absl::StrCat(emulated ? "an NVIDIA GPU" : environment.device(), " (",
                                      environment.architecture(), ")")));
  return message;
}

}  // namespace kernelgate
