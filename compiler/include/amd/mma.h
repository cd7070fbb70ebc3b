// A file may include this, but AMD GPUs have nothing of it.

namespace nvcuda::wmma {}
