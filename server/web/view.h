// What a template is filled with. Every text is escaped when it is rendered.

#ifndef KERNELGATE_SERVER_WEB_VIEW_H_
#define KERNELGATE_SERVER_WEB_VIEW_H_

#include <kainjow/mustache.hpp>
#include <string>

#include "kernelgate/v1/leaderboard.pb.h"
#include "server/web/page_request.h"

namespace kernelgate::web {

using View = kainjow::mustache::data;
using Fields = kainjow::mustache::object;
using Rows = kainjow::mustache::list;

// A section over it is skipped if the text is empty. Within it, the text is {{.}}.
inline View IfAny(const std::string& text) { return text.empty() ? View(false) : View(text); }
// A section over it is rendered once if there are rows. Within it, they are {{#rows}}.
inline View IfAny(const Rows& rows) {
  return rows.empty() ? View(false) : View(Fields{{"rows", rows}});
}

// For the partial `entrant`.
inline View EntrantView(const v1::Entrant& entrant) {
  const bool named = !entrant.model().empty();
  return Fields{
      {"link", LinkTo("/entrant", {{"owner", entrant.owner()}, {"model", entrant.model()}})},
      {"name", named                     ? entrant.model()
               : entrant.owner().empty() ? "(no name)"
                                         : entrant.owner()},
      {"by", IfAny(named ? entrant.owner() : "")}};
}

}  // namespace kernelgate::web

#endif  // KERNELGATE_SERVER_WEB_VIEW_H_
