// A grade in a few lines, for a model's next turn.

#ifndef KERNELGATE_GRADERS_REWARDS_FEEDBACK_H_
#define KERNELGATE_GRADERS_REWARDS_FEEDBACK_H_

#include <string>

#include "kernelgate/v1/grade.pb.h"

namespace kernelgate {

// As Grade.feedback. It can quote the source.
std::string WriteFeedback(const v1::Grade& grade);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REWARDS_FEEDBACK_H_
