#include "server/web/templates.h"

#include "base/files.h"
#include "base/status_macros.h"

namespace kernelgate::web {

absl::StatusOr<Templates> Templates::Read(const std::filesystem::path& folder) {
  Templates templates;
  KG_ASSIGN_OR_RETURN(templates.style_sheet_, ReadFile(folder / "style.css"));
  std::error_code ignored;  // Rendering says what is missing.
  for (const auto& file : std::filesystem::directory_iterator(folder, ignored)) {
    if (file.path().extension() != ".html") continue;
    KG_ASSIGN_OR_RETURN(templates.texts_[file.path().stem()], ReadFile(file.path()));
  }
  return templates;
}

absl::StatusOr<std::string> Templates::Render(const std::string& name, Fields fields) const {
  if (!texts_.contains(name) || !texts_.contains("layout")) {
    return absl::InternalError("a template is missing: layout.html or " + name + ".html");
  }
  for (const auto& [partial, text] : texts_) {
    // With a prefix, since partials and fields share their names.
    fields.emplace(partial == name ? "_body" : "_" + partial,
                   kainjow::mustache::partial([text = &text] { return *text; }));
  }
  kainjow::mustache::mustache layout(texts_.at("layout"));
  std::string page = layout.render(fields);
  if (!layout.is_valid()) return absl::InternalError(name + ".html: " + layout.error_message());
  return page;
}

}  // namespace kernelgate::web
