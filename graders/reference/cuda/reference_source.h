// Makes a whole CUDA file of a task's reference.cu, and packs the arguments for its kernels.

#ifndef KERNELGATE_GRADERS_REFERENCE_CUDA_REFERENCE_SOURCE_H_
#define KERNELGATE_GRADERS_REFERENCE_CUDA_REFERENCE_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "catalog/task.h"
#include "compiler/source/source.h"

namespace kernelgate {

// The file has these kernels, whose parameters after Args are eight bytes each:
//   kg_generate_<input>(Args, seed, data, elements)
//   kg_stage_<stage>(Args, rows, row count, items for each row, {values, width} for every stage)
// With a buffer of an extended type, it also has that of references/types/difference.cuh.
Source ReferenceSource(const Task& task);

// The same stages as the audit's stand-in, with the kernels of references/stand_in.cuh.
Source StandInSource(const Task& task);

// The bytes of Args. `inputs` are the addresses of the inputs, and then of what the outputs that
// are updated in place held before.
std::string PackArgs(const Task& task, const v1::Problem& problem,
                     const std::vector<uint64_t>& inputs, std::vector<uint64_t> outputs = {});

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_REFERENCE_CUDA_REFERENCE_SOURCE_H_
