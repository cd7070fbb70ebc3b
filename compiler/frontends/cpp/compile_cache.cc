#include "compiler/frontends/cpp/compile_cache.h"

#include "absl/strings/str_cat.h"
#include "base/text.h"

namespace kernelgate {

std::string CompileCache::KeyOf(const std::vector<std::string>& parts) {
  std::string all;
  for (const std::string& part : parts) absl::StrAppend(&all, part.size(), " ", part);
  return Sha256(all);
}

std::optional<CppProgram> CompileCache::Find(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->key != key) continue;
    entries_.splice(entries_.begin(), entries_, entry);
    return entry->program;
  }
  return std::nullopt;
}

void CompileCache::Add(const std::string& key, const CppProgram& program) {
  const size_t bytes = program.launcher.size() + program.compilation.diagnostics.size() +
                       program.compilation.code.ByteSizeLong();
  if (bytes > most_bytes_) return;
  const absl::MutexLock lock(&mutex_);
  entries_.push_front({key, program, bytes});
  bytes_ += bytes;
  while (entries_.size() > most_entries_ || bytes_ > most_bytes_) {
    bytes_ -= entries_.back().bytes;
    entries_.pop_back();
  }
}

}  // namespace kernelgate
