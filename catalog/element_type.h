// The types that a buffer's elements can have.

#ifndef KERNELGATE_CATALOG_ELEMENT_TYPE_H_
#define KERNELGATE_CATALOG_ELEMENT_TYPE_H_

#include <string>

#include "kernelgate/v1/task.pb.h"

namespace kernelgate {

struct ElementInfo {
  int bytes = 0;
  const char* short_name = "";      // In prompts.
  const char* cuda_name = "";       // In signatures.
  const char* reference_name = "";  // In reference.cu.
  const char* torch_name = "";
};

// `bytes` is 0 for a number that is no type.
ElementInfo InfoOf(v1::ElementType type);

// Whether any input or output has the type.
bool HasBufferOf(const v1::TaskDefinition& definition, v1::ElementType type);

// Whether references/types/ has the code for this type. references/harness.cu knows the others.
bool IsExtendedType(v1::ElementType type);

// The #include lines that a reference gets for the extended types of its buffers. Only such a task
// has those headers in its version.
std::string IncludesForTypes(const v1::TaskDefinition& definition);

}  // namespace kernelgate

#endif  // KERNELGATE_CATALOG_ELEMENT_TYPE_H_
