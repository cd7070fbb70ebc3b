// The files of server/web/pages/, read once.

#ifndef KERNELGATE_SERVER_WEB_TEMPLATES_H_
#define KERNELGATE_SERVER_WEB_TEMPLATES_H_

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "server/web/view.h"

namespace kernelgate::web {

// Thread-safe.
class Templates {
 public:
  static absl::StatusOr<Templates> Read(const std::filesystem::path& folder);

  // NAME.html, as the partial `_body` of layout.html. Every other is the partial `_NAME`.
  absl::StatusOr<std::string> Render(const std::string& name, Fields fields) const;
  const std::string& style_sheet() const { return style_sheet_; }

 private:
  std::map<std::string, std::string> texts_;
  std::string style_sheet_;
};

}  // namespace kernelgate::web

#endif  // KERNELGATE_SERVER_WEB_TEMPLATES_H_
