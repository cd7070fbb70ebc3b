// A C++ answer between its compilation and its recordings.

#ifndef KERNELGATE_COMPILER_FRONTENDS_CPP_CPP_PROGRAM_H_
#define KERNELGATE_COMPILER_FRONTENDS_CPP_CPP_PROGRAM_H_

#include <string>

#include "compiler/compilation.h"

namespace kernelgate {

struct CppProgram {
  Compilation compilation;  // Of one module.
  // The host code, in the form that its frontend's recorder runs: PTX, or a shared library. It is
  // empty if the compiler did not accept the source.
  std::string launcher;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMPILER_FRONTENDS_CPP_CPP_PROGRAM_H_
