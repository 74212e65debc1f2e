#include "Page.h"

#include "tilec/Report/Report.h"

namespace tilec {

std::string report::Page::with(std::string_view json) const {
  std::string page(beforeData);
  // Only a '<' can end a script element early, and JSON has one only inside a string.
  for (char character : json) {
    if (character == '<')
      page += "\\u003c";
    else
      page += character;
  }
  return page += afterData;
}

std::string renderSweep(std::string_view json) { return report::sweepPage.with(json); }

} // namespace tilec
