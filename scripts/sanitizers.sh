# For the scripts that run sanitized programs.

# Runs a command without address randomisation, where that is allowed. The sanitizers of clang 14
# and GCC 12 cannot start under as much of it as newer kernels have.
with_fixed_layout() {
  if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}
