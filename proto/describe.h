// API messages as short text, the same in grades and on the command line.

#ifndef KERNELGATE_PROTO_DESCRIBE_H_
#define KERNELGATE_PROTO_DESCRIBE_H_

#include <string>

#include "kernelgate/v1/grade.pb.h"
#include "kernelgate/v1/service.pb.h"

namespace kernelgate {

// "M=4096 N=4096"
std::string DescribeShape(const v1::Problem& problem);

// "M=4096 N=4096 eps=1e-05, scaled inputs"
std::string DescribeProblem(const v1::Problem& problem);

// "WRONG ANSWER"
std::string DescribeVerdict(v1::Verdict verdict);

// "wrong_answer" for "VERDICT_WRONG_ANSWER".
std::string EnumLabel(const std::string& name);

// "high"
std::string DescribePriority(v1::Priority priority);

// The case with the longest time, whose steps say the most. An empty one if there is none.
const v1::CaseTiming& LongestCase(const v1::Timing& timing);

// "aten::mm (library): 21.7 µs in 3 calls, 64%"
std::string DescribeStep(const v1::StepTime& step);

// The problem of a trial that did not pass, and what went wrong.
std::string DescribeFailure(const v1::Trial& trial);

}  // namespace kernelgate

#endif  // KERNELGATE_PROTO_DESCRIBE_H_
