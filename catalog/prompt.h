// A task as text for a model, or a person, who knows nothing else about it.

#ifndef KERNELGATE_CATALOG_PROMPT_H_
#define KERNELGATE_CATALOG_PROMPT_H_

#include <string>

#include "catalog/task.h"

namespace kernelgate {

// Markdown. `device` names what kernels are compiled for: "NVIDIA H100 80GB HBM3 (sm_90a)".
std::string WritePrompt(const Task& task, const std::string& device);

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_PROMPT_H_
