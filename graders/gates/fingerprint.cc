#include "graders/gates/fingerprint.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/text.h"
#include "compiler/binary/elf.h"

namespace kernelgate {
namespace {

// Of the sections that a device loads.
struct SectionHashes {
  std::map<std::string_view, std::string> by_name;
  std::string all;
};

SectionHashes HashSections(const ipc::Module& module) {
  SectionHashes hashes;
  std::multiset<std::string> loaded;
  for (const elf::Section& section : elf::SectionsOf(module.cubin())) {
    if ((section.header.sh_flags & SHF_ALLOC) == 0 || section.header.sh_type == SHT_NOBITS)
      continue;
    loaded.insert(hashes.by_name[section.name] = Sha256(std::string(section.contents)));
  }
  hashes.all = absl::StrJoin(loaded, "");
  return hashes;
}

}  // namespace

std::string Fingerprint(const ipc::Code& code, absl::Span<const PlannedProblem> planned_problems) {
  std::vector<SectionHashes> modules;
  modules.reserve(code.modules_size());
  for (const ipc::Module& module : code.modules()) modules.push_back(HashSections(module));
  // The modules are renumbered in the order of their hashes.
  std::vector<uint32_t> sorted(modules.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::stable_sort(sorted.begin(), sorted.end(),
                   [&modules](uint32_t a, uint32_t b) { return modules[a].all < modules[b].all; });
  std::vector<uint32_t> new_number(modules.size());
  std::string all;
  for (uint32_t place = 0; place < sorted.size(); ++place) {
    new_number[sorted[place]] = place;
    all += (place == 0 ? "" : " ") + modules[sorted[place]].all;
  }

  for (const PlannedProblem& planned : planned_problems) {
    ipc::Plan plan = planned.plan;
    for (ipc::Plan::Variable& variable : *plan.mutable_variables()) {
      variable.clear_name();
      variable.set_module(new_number[variable.module()]);
    }
    for (ipc::Plan::Step& step : *plan.mutable_steps()) {
      if (!step.has_launch()) continue;
      ipc::Plan::Launch& launch = *step.mutable_launch();
      launch.clear_readable_name();
      // Only NVIDIA gives each kernel a section of its own.
      const auto& sections = modules[launch.module()].by_name;
      const auto text = sections.find(".text." + launch.kernel());
      if (text != sections.end()) launch.set_kernel(text->second);
      launch.set_module(new_number[launch.module()]);
    }
    all += Sha256(plan.DebugString());  // Unlike the binary form, it has maps in order.
  }
  return Sha256(all);
}

}  // namespace kernelgate
