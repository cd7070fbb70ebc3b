// The files of a C++ answer after its first, which are headers for that one to include.

#ifndef KERNELGATE_COMPILER_FRONTENDS_CPP_INCLUDED_FILES_H_
#define KERNELGATE_COMPILER_FRONTENDS_CPP_INCLUDED_FILES_H_

#include "compiler/frontends/cpp/cpp_tools.h"
#include "compiler/source/source_set.h"
#include "devices/fault.h"

namespace kernelgate {

// A COMPILE_ERROR for a file that is not named as a header is, or whose name, or outermost folder,
// is one that the grader, the toolkit or CUTLASS has. A compiler might take such a file for theirs,
// or theirs for it. The rule is the same for all frontends, so that they accept the same answers.
Finding CheckIncludedFileNames(const SourceSet& sources, const CppTools& tools);

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_CPP_INCLUDED_FILES_H_
