#include "graders/gates/fingerprint.h"

#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "compiler/binary/elf.h"

namespace kernelgate {

std::string Fingerprint(const ipc::Code& code, absl::Span<const Job> jobs) {
  std::map<std::string_view, std::string> by_name;
  std::multiset<std::string> loaded;
  for (const elf::Section& section : elf::SectionsOf(code.cubin())) {
    if ((section.header.sh_flags & SHF_ALLOC) == 0 || section.header.sh_type == SHT_NOBITS)
      continue;
    loaded.insert(by_name[section.name] = Sha256(std::string(section.contents)));
  }
  std::string all = absl::StrJoin(loaded, "");
  for (const Job& job : jobs) {
    ipc::Plan plan = job.plan;
    for (ipc::Plan::Variable& variable : *plan.mutable_variables()) variable.clear_name();
    for (ipc::Plan::Step& step : *plan.mutable_steps()) {
      if (!step.has_launch()) continue;
      ipc::Plan::Launch& launch = *step.mutable_launch();
      launch.clear_readable_name();
      // Only NVIDIA gives each kernel a section of its own.
      const auto text = by_name.find(".text." + launch.kernel());
      if (text != by_name.end()) launch.set_kernel(text->second);
    }
    all += Sha256(plan.DebugString());  // Unlike the binary form, it has maps in order.
  }
  return Sha256(all);
}

}  // namespace kernelgate
