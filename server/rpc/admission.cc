#include "server/rpc/admission.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "compiler/route.h"
#include "compiler/source/completion.h"
#include "compiler/source/source.h"
#include "graders/rewards/rewards.h"
#include "graders/timing/baselines.h"
#include "server/rpc/limits.h"

namespace kernelgate {
namespace {

// Whatever a model wrote gets a verdict, so that one bad completion does not refuse its batch.
absl::Status TakeSource(const v1::GradeSourceRequest& request, db::Submission& submission) {
  absl::StatusOr<std::string> code = request.source();
  if (request.completion()) code = CodeInCompletion(request.source());
  const absl::StatusOr<Source> source =
      code.ok() ? Source::FromBytes(*code, request.file_name()) : code.status();
  if (source.ok()) {
    submission.file_name = source->file_name;
    submission.source = *std::move(code);
  } else if (request.completion()) {
    submission.flaw = std::string(source.status().message());
  }
  return request.completion() ? absl::OkStatus() : source.status();
}

absl::Status TakeBase(const v1::GradeSourceRequest& request, db::Submission& submission) {
  if (!request.has_base()) return absl::OkStatus();
  const v1::Base& base = request.base();
  const absl::Status valid = Source::FromBytes(base.source(), request.file_name()).status();
  if (!valid.ok()) return absl::InvalidArgumentError(absl::StrCat("the base: ", valid.message()));
  if (base.has_threshold() && !(base.threshold() > 0 && base.threshold() <= 10)) {
    return absl::InvalidArgumentError("the threshold must be above 0, and at most 10");
  }
  submission.base = base.SerializeAsString();
  return absl::OkStatus();
}

absl::StatusOr<absl::Duration> TimeLimitOf(const v1::GradeSourceRequest& request) {
  if (!request.has_time_limit()) return absl::InfiniteDuration();
  const absl::Duration limit = absl::Seconds(request.time_limit().seconds()) +
                               absl::Nanoseconds(request.time_limit().nanos());
  if (limit > absl::ZeroDuration()) return limit;
  return absl::InvalidArgumentError("the time limit must be above zero");
}

}  // namespace

absl::StatusOr<db::Request> Admit(const Catalog& catalog, const std::string& owner,
                                  const v1::GradeSourceRequest& request, Lifetime lifetime) {
  KG_ASSIGN_OR_RETURN(const Task* task, catalog.Find(request.task()));
  db::Request admitted;
  db::Submission& submission = admitted.submission;
  KG_RETURN_IF_ERROR(TakeSource(request, submission));
  KG_RETURN_IF_ERROR(TakeBase(request, submission));
  KG_RETURN_IF_ERROR(CheckLabel(request.run(), "the run"));
  KG_RETURN_IF_ERROR(CheckLabel(request.model(), "the model"));
  KG_RETURN_IF_ERROR(ParseRoute(request.route()).status());
  if (!request.baseline().empty()) KG_RETURN_IF_ERROR(CheckBaselineName(request.baseline()));
  KG_RETURN_IF_ERROR(CheckRequestId(request.request_id()));
  KG_ASSIGN_OR_RETURN(const RewardFunction* reward, FindReward(request.reward()));
  KG_ASSIGN_OR_RETURN(admitted.claim, TimeLimitOf(request));
  if (!v1::Priority_IsValid(request.priority())) {
    return absl::InvalidArgumentError(absl::StrCat("there is no priority ", request.priority()));
  }

  submission.task = task->name;
  submission.owner = owner;
  submission.request_id = request.request_id();
  submission.baseline = request.baseline();
  submission.route = request.route();
  submission.run = request.run();
  submission.model = request.model();
  submission.gpu = request.gpu();
  submission.thorough = request.thorough();
  submission.other_baselines = absl::StrJoin(reward->baselines, ",");
  admitted.task_version = task->version;
  admitted.baseline_version = task->BaselineVersion();
  admitted.fresh = request.fresh();
  if (request.priority() != v1::PRIORITY_UNSPECIFIED) admitted.priority = request.priority();
  if (lifetime == Lifetime::kCall && request.request_id().empty()) admitted.claim.reset();
  return admitted;
}

absl::StatusOr<std::vector<db::Request>> AdmitBatch(const Catalog& catalog,
                                                    const std::string& owner,
                                                    const v1::SubmitSourcesRequest& batch,
                                                    Lifetime lifetime) {
  KG_RETURN_IF_ERROR(CheckBatch(batch));
  std::vector<db::Request> requests;
  for (const v1::GradeSourceRequest& request : batch.sources()) {
    absl::StatusOr<db::Request> admitted = Admit(catalog, owner, request, lifetime);
    if (!admitted.ok()) {
      return absl::Status(admitted.status().code(),
                          absl::StrCat("source ", requests.size() + 1, " of ", batch.sources_size(),
                                       ": ", admitted.status().message()));
    }
    requests.push_back(*std::move(admitted));
  }
  return requests;
}

}  // namespace kernelgate
