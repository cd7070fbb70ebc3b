// All that a task's reference.cu can use. The judge puts this and the task's own Args and Row in
// front of the file, and after it a kernel for each generator and stage.

#pragma once

#include "bf16.cuh"
#include "random.cuh"
#include "real.cuh"
#include "reductions.cuh"
#include "team.cuh"
