// A file may include this, but hipRTC has nothing of it.

namespace hipcub {}
