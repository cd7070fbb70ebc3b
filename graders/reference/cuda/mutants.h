// The ways in which the stand-in of a reference.cu can compute, and the list of the wrong ones.

#ifndef KERNELGATE_GRADERS_REFERENCE_CUDA_MUTANTS_H_
#define KERNELGATE_GRADERS_REFERENCE_CUDA_MUTANTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/task.h"
#include "references/abi.h"

namespace kernelgate {

// By default it is honest: serial sums in fp32, and the fastest functions.
struct StandInSettings {
  std::string name;
  bool takes_roundings = false;  // Every one that the task permits.
  bool surveys = false;          // Notes the sites that it reaches, and the inputs' extremes.
  bool saves_work = false;       // As in StandIn::Behaviour.

  int64_t mutated_site = 0;
  // These are numbers of buffers.
  std::optional<size_t> narrowed_input = std::nullopt;
  abi::Narrowing narrowing = abi::Narrowing::kFp8;
  std::optional<size_t> spoiled_output = std::nullopt;
  abi::Store spoiling = abi::Store::kResult;
};

// One for each output, input and site, and each way in which it can be wrong. `sites` is the table
// that a survey has filled, with its empty places.
std::vector<StandInSettings> ListMutants(const Task& task, std::vector<abi::Site> sites);

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_CUDA_MUTANTS_H_
