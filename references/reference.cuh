// What every reference.cu can use. The judge puts this and the task's own Args and Row in front of
// the file, and after it a kernel for each generator and stage.
//
// A task includes the headers in blocks/ itself. A new global name goes in a new header there.
// Here, or in a header that tasks include already, it could clash with a name in somebody's task.

#pragma once

#include "bf16.cuh"
#include "random.cuh"
#include "real.cuh"
#include "reductions.cuh"
#include "team.cuh"
