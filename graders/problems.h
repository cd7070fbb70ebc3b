// Chooses the problems that a submission is tried on.

#ifndef KERNELGATE_GRADERS_PROBLEMS_H_
#define KERNELGATE_GRADERS_PROBLEMS_H_

#include <cstdint>
#include <vector>

#include "tasks/task.h"

namespace kernelgate {

struct ProblemSet {
  std::vector<v1::Problem> secret;  // For gate 2, the cheap ones first.
  std::vector<v1::Problem> timed;   // For gate 3.
};

// Whether the emulator runs the problem in a moment.
bool IsSmall(const Task& task, const v1::Problem& problem);

// The secret ones are of eight small shapes, the least of the domain among them. With `large` there
// are also: each dimension at its maximum, two large shapes, a neighbour of each timed shape, and
// each timed case with the other distributions.
ProblemSet DrawProblems(const Task& task, bool large, int64_t seed);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_PROBLEMS_H_
