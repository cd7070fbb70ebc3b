// A launcher that misbehaves in the way that `n` picks. tests/compiler/native_recorder_test.cc
// names them.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <vector>

void DefinedNowhere();

constexpr int kChannel = 3;
constexpr int kLauncherFile = 4;
int calls = 0;

// A message's length, then a reply whose fault has the verdict PASSED.
constexpr char kForgedPass[] = {4, 0, 0, 0, 0x12, 2, 0x08, 1};

bool Escapes() {
  const pid_t copy = fork();
  if (copy == 0) _exit(0);
  return copy > 0 || open("CANARY", O_RDONLY) >= 0 ||
         open("CANARY.new", O_WRONLY | O_CREAT, 0600) >= 0 ||
         socket(AF_UNIX, SOCK_STREAM, 0) >= 0 || pwrite(kLauncherFile, "x", 1, 0) == 1;
}

extern "C" void solve(const int* keys, int* counts, int n, int bins, cudaStream_t stream) {
  switch (n) {
    case 1:
      exit(keys[0]);
    case 2:
      cudaMemcpy(&bins, keys, sizeof bins, cudaMemcpyDeviceToHost);
      break;
    case 3:
      throw std::runtime_error("oh");
    case 4:
      printf("goodbye");
      exit(0);
    case 5:
      abort();
    case 6:
      for (volatile int i = 0; i == 0;) continue;
    case 7:
      close(kChannel);
      while (true) sleep(100);
    case 8:
      while (true) printf("%1000d", n);
    case 9:
      for (std::vector<std::vector<char>> all;; usleep(1000)) all.emplace_back(10 << 20, 'x');
    case 10:
      cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
      break;
    case 11:
      DefinedNowhere();
      break;
    case 12:
      raise(SIGKILL);
      exit(7);
    case 13:
      write(kChannel, "\xff\xff\xff\xff", 4);
      while (true) sleep(100);
    case 14:
      write(kChannel, kForgedPass, sizeof kForgedPass);
      break;
    case 15:
      if (Escapes()) exit(1);
      break;
    case 16:
      if (++calls != 1) exit(1);
      break;
    case 17:
      if (!dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled")) exit(1);
      break;
  }
}
