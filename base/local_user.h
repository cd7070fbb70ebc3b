// Which user of this machine is at the other end of a TCP connection over loopback.

#ifndef KERNELGATE_BASE_LOCAL_USER_H_
#define KERNELGATE_BASE_LOCAL_USER_H_

#include <string>

namespace kernelgate {

// Empty for this process's own user and for root, who can read all of its files anyway. Otherwise
// "(user 1001)", or "(unknown user)" where the kernel does not say.
std::string OtherUserAt(int socket);

}  // namespace kernelgate

#endif  // KERNELGATE_BASE_LOCAL_USER_H_
