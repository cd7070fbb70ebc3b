// Grades compare only within one protocol.

#ifndef KERNELGATE_GRADERS_PROTOCOL_VERSION_H_
#define KERNELGATE_GRADERS_PROTOCOL_VERSION_H_

namespace kernelgate {

// Raise it with any change to how results are checked or timed.
inline constexpr int kProtocolVersion = 10;

}  // namespace kernelgate

#endif  // KERNELGATE_GRADERS_PROTOCOL_VERSION_H_
