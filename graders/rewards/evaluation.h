// Sums up the grades of models' completions.

#ifndef KERNELGATE_GRADERS_REWARDS_EVALUATION_H_
#define KERNELGATE_GRADERS_REWARDS_EVALUATION_H_

#include <string>
#include <vector>

#include "kernelgate/v1/evaluation.pb.h"
#include "kernelgate/v1/grade.pb.h"

namespace kernelgate {

struct GradedSample {
  std::string model;
  std::string family;
  v1::Grade grade;
};

// The chance that k of `count` completions, drawn without replacement, hold one of the `passed`.
// This estimates pass@k without bias.
double PassAtK(int count, int passed, int k);

// Sets all but `completions`.
v1::Evaluation Evaluate(const std::vector<GradedSample>& samples, const std::vector<int>& ks,
                        const std::vector<double>& ps);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REWARDS_EVALUATION_H_
