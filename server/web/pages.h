// Each fills the template of its name in server/web/pages/. An error is that of the RPC that was
// refused.

#ifndef KERNELGATE_SERVER_WEB_PAGES_H_
#define KERNELGATE_SERVER_WEB_PAGES_H_

#include "absl/status/statusor.h"
#include "server/web/view.h"
#include "server/web/visit.h"

namespace kernelgate::web {

// In board_pages.cc.
absl::StatusOr<Fields> StandingsPage(const Visit& visit);
absl::StatusOr<Fields> TaskPage(const Visit& visit);
absl::StatusOr<Fields> EntrantPage(const Visit& visit);

// In grade_page.cc.
absl::StatusOr<Fields> GradePage(const Visit& visit);

// In progress_pages.cc.
absl::StatusOr<Fields> RunsPage(const Visit& visit);
absl::StatusOr<Fields> RunPage(const Visit& visit);
absl::StatusOr<Fields> StatusPage(const Visit& visit);

// The visit's subject. NOT_FOUND if it is no number.
absl::StatusOr<int64_t> NumberOf(const Visit& visit);
// False on the last page.
View NextLink(const Visit& visit, const std::string& token);

}  // namespace kernelgate::web

#endif  // KERNELGATE_SERVER_WEB_PAGES_H_
