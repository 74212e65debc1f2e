#ifndef TILEC_LIB_REPORT_PAGE_H
#define TILEC_LIB_REPORT_PAGE_H

#include <string>

/// The files of Page/ and the plotting library as whole pages, which EmbedPage.cmake puts together.
namespace tilec::report {

struct Page {
  std::string_view beforeData, afterData;

  /// The page, with the JSON inside a script element.
  std::string with(std::string_view json) const;
};

extern const Page reportPage, sweepPage;

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_PAGE_H
