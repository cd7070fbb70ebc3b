// The calls on rewards.

#include <vector>

#include "base/status_macros.h"
#include "graders/rewards/groups.h"
#include "server/rpc/respond.h"
#include "server/rpc/service.h"

namespace kernelgate {

absl::StatusOr<v1::ScoreGradesResponse> Service::Score(const Context& context,
                                                       const v1::ScoreGradesRequest& request) {
  KG_ASSIGN_OR_RETURN(const Caller caller, Identify(context));
  KG_ASSIGN_OR_RETURN(const RewardFunction* function, FindReward(request.reward()));
  int64_t count = 0;
  for (const auto& group : request.groups()) count += group.ids_size();
  KG_RETURN_IF_ERROR(CheckIdCount(count));
  KG_ASSIGN_OR_RETURN(db::Store* const store, store_.Get());

  const ScoreOptions options = {request.allow_emulator(), request.skip_unsupported()};
  v1::ScoreGradesResponse response;
  for (const auto& group : request.groups()) {
    std::vector<v1::Grade> grades;
    for (const int64_t id : group.ids()) {
      KG_RETURN_IF_ERROR(GradedStateFor(caller, id).status());
      KG_ASSIGN_OR_RETURN(grades.emplace_back(), store->GetGradeWithoutTrials(id));
    }
    KG_ASSIGN_OR_RETURN(const std::vector<v1::Reward> rewards,
                        ScoreGroup(grades, *function, options));
    response.mutable_rewards()->Add(rewards.begin(), rewards.end());
  }
  return response;
}

grpc::Status Service::ScoreGrades(grpc::ServerContext* context,
                                  const v1::ScoreGradesRequest* request,
                                  v1::ScoreGradesResponse* response) {
  return Respond(*context, Score(*context, *request), response);
}

grpc::Status Service::ListRewards(grpc::ServerContext* context,
                                  const v1::ListRewardsRequest* /*request*/,
                                  v1::ListRewardsResponse* response) {
  const absl::Status admitted = Identify(*context).status();
  if (admitted.ok()) *response = DescribeRewards();
  return Respond(*context, admitted);
}

}  // namespace kernelgate
