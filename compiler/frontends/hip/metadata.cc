#include "compiler/frontends/hip/metadata.h"

#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/shared_library.h"
#include "base/status_macros.h"
#include "compiler/frontends/hip/abi.h"

namespace kernelgate::hip {
namespace {

// A key that is missing reads as empty, or as 0.
class Comgr {
 public:
  absl::Status Open(const std::string& path) {
    KG_ASSIGN_OR_RETURN(const SharedLibrary library, SharedLibrary::Open(path));
    absl::Status status;
#define KG_BIND(function, parameters) status.Update(library.Bind(#function, function));
    KG_COMGR_FUNCTIONS(KG_BIND)
#undef KG_BIND
    return status;
  }

  std::optional<ComgrNode> Root(const std::string& code_object) const {
    ComgrData data;
    ComgrNode root;
    const bool read = Ok(amd_comgr_create_data(ComgrKind::kExecutable, &data)) &&
                      Ok(amd_comgr_set_data(data, code_object.size(), code_object.data())) &&
                      Ok(amd_comgr_get_data_metadata(data, &root));
    return read ? std::optional(root) : std::nullopt;
  }

  std::vector<ComgrNode> List(ComgrNode map, const char* key) const {
    ComgrNode list;
    size_t size = 0;
    if (Ok(amd_comgr_metadata_lookup(map, key, &list)))
      amd_comgr_get_metadata_list_size(list, &size);
    std::vector<ComgrNode> items;
    for (ComgrNode item;
         items.size() < size && Ok(amd_comgr_index_list_metadata(list, items.size(), &item));) {
      items.push_back(item);
    }
    return items;
  }

  std::string Text(ComgrNode map, const char* key) const {
    ComgrNode value;
    size_t size = 0;
    if (!Ok(amd_comgr_metadata_lookup(map, key, &value)) ||
        !Ok(amd_comgr_get_metadata_string(value, &size, nullptr)) || size == 0) {
      return "";
    }
    std::string text(size, '\0');
    amd_comgr_get_metadata_string(value, &size, text.data());
    text.pop_back();  // The terminator.
    return text;
  }

  uint32_t Number(ComgrNode map, const char* key) const {
    uint32_t number = 0;
    return absl::SimpleAtoi(Text(map, key), &number) ? number : 0;
  }

 private:
  static bool Ok(ComgrStatus status) { return status == ComgrStatus::kSuccess; }

  // NOLINTNEXTLINE(bugprone-macro-parentheses): declares a member.
#define KG_DECLARE(function, parameters) ComgrStatus(*function) parameters = nullptr;
  KG_COMGR_FUNCTIONS(KG_DECLARE)
#undef KG_DECLARE
};

}  // namespace

absl::Status ReadKernels(const std::string& comgr_library, const std::string& code_object,
                         ipc::Symbols& symbols) {
  Comgr comgr;
  KG_RETURN_IF_ERROR(comgr.Open(comgr_library));
  const std::optional<ComgrNode> root = comgr.Root(code_object);
  if (!root) return absl::InvalidArgumentError("the code object's metadata cannot be read");
  for (const ComgrNode node : comgr.List(*root, "amdhsa.kernels")) {
    ipc::Kernel& kernel = (*symbols.mutable_kernels())[comgr.Text(node, ".name")];
    kernel.set_max_threads(comgr.Number(node, ".max_flat_workgroup_size"));
    kernel.set_registers(comgr.Number(node, ".vgpr_count"));  // With the accumulation registers.
    kernel.set_local_bytes(comgr.Number(node, ".private_segment_fixed_size"));
    kernel.set_spill_bytes(4 * comgr.Number(node, ".vgpr_spill_count"));
    kernel.set_static_shared_bytes(comgr.Number(node, ".group_segment_fixed_size"));
    for (const ComgrNode argument : comgr.List(node, ".args")) {
      if (comgr.Text(argument, ".value_kind").starts_with("hidden_")) continue;  // The runtime's.
      ipc::Kernel::Parameter& parameter = *kernel.add_parameters();
      parameter.set_offset(comgr.Number(argument, ".offset"));
      parameter.set_bytes(comgr.Number(argument, ".size"));
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::hip
