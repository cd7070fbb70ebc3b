#include "clients/cli/request.h"

#include "base/files.h"
#include "base/text.h"
#include "compiler/source/source.h"
#include "server/rpc/limits.h"

namespace kernelgate::cli {

v1::GradeSourceRequest RequestWithOptions(const Arguments& arguments) {
  v1::GradeSourceRequest request;
  request.set_task(Printable(arguments.task));
  request.set_baseline(Printable(arguments.baseline));
  request.set_route(Printable(arguments.route));
  request.set_thorough(arguments.thorough);
  request.set_request_id(Printable(arguments.request_id));
  request.set_fresh(arguments.fresh);
  request.set_completion(arguments.completion);
  request.set_reward(Printable(arguments.reward));
  request.set_run(Printable(arguments.run.value_or("")));
  request.set_model(Printable(arguments.model.value_or("")));
  request.set_gpu(Printable(arguments.gpu));
  if (!arguments.priority.empty()) {
    request.set_priority(arguments.priority == "high"  ? v1::PRIORITY_HIGH
                         : arguments.priority == "low" ? v1::PRIORITY_LOW
                                                       : v1::PRIORITY_NORMAL);
  }
  return request;
}

v1::Base BaseWithOptions(const Arguments& arguments, const std::string& source) {
  v1::Base base;
  base.set_source(source);
  if (arguments.threshold_percent) base.set_threshold(*arguments.threshold_percent / 100);
  return base;
}

absl::StatusOr<v1::GradeSourceRequest> ReadRequest(const Arguments& arguments,
                                                   const std::string& file) {
  // One byte past the limit is enough for it to be refused.
  const absl::StatusOr<std::string> source =
      ReadFile(file == "-" ? "/dev/stdin" : file,
               (arguments.completion ? kMaxBatchBytes : kMaxSourceBytes) + 1);
  if (!source.ok()) return absl::InvalidArgumentError(source.status().message());
  if (source->size() > kMaxBatchBytes) {
    return absl::InvalidArgumentError("the completion is larger than the limit of 15 MiB");
  }
  v1::GradeSourceRequest request = RequestWithOptions(arguments);
  request.set_source(*source);
  if (!arguments.completion) request.set_file_name(Printable(file));
  if (arguments.against.empty()) return request;
  const absl::StatusOr<std::string> base = ReadFile(arguments.against, kMaxSourceBytes + 1);
  if (!base.ok()) return absl::InvalidArgumentError(base.status().message());
  *request.mutable_base() = BaseWithOptions(arguments, *base);
  return request;
}

}  // namespace kernelgate::cli
