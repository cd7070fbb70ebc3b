// A task as text for a model, or a person, who knows nothing else about it.

#ifndef KERNELGATE_TASKS_PROMPT_H_
#define KERNELGATE_TASKS_PROMPT_H_

#include <string>

#include "tasks/task.h"

namespace kernelgate {

// Markdown. `device` names what kernels are compiled for: "NVIDIA H100 80GB HBM3 (sm_90a)".
std::string WritePrompt(const Task& task, const std::string& device);

}  // namespace kernelgate

#endif  // KERNELGATE_TASKS_PROMPT_H_
