// hipRTC's built-in header has provided this already, from ROCm 6 on.

namespace cooperative_groups {}
