// Tells ThreadSanitizer that taking an item from gRPC's lock-free queue follows putting it there.
// gRPC passes requests and callbacks between its threads that way. The library still does the work.

#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

namespace grpc_core {

// The library's class, of which it installs no header.
class MultiProducerSingleConsumerQueue {
 public:
  struct Node;
  bool Push(Node* node);
  Node* PopAndCheckEnd(bool* empty);
};

bool MultiProducerSingleConsumerQueue::Push(Node* node) {
  const auto push = reinterpret_cast<bool (*)(void*, Node*)>(
      dlsym(RTLD_NEXT, "_ZN9grpc_core32MultiProducerSingleConsumerQueue4PushEPNS0_4NodeE"));
  __tsan_release(node);
  return push(this, node);
}

// The library's other ways to take an item call this one.
auto MultiProducerSingleConsumerQueue::PopAndCheckEnd(bool* empty) -> Node* {
  const auto pop = reinterpret_cast<Node* (*)(void*, bool*)>(
      dlsym(RTLD_NEXT, "_ZN9grpc_core32MultiProducerSingleConsumerQueue14PopAndCheckEndEPb"));
  Node* node = pop(this, empty);
  if (node != nullptr) __tsan_acquire(node);
  return node;
}

}  // namespace grpc_core
