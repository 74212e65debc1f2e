#ifndef TILEC_LIB_REPORT_PAGE_H
#define TILEC_LIB_REPORT_PAGE_H

#include <string_view>

/// The files of Page/ and the plotting library as one page, which EmbedPage.cmake puts together.
namespace tilec::report {

/// The report's JSON goes between the two, inside a script element.
extern const std::string_view pageBeforeData, pageAfterData;

} // namespace tilec::report

#endif // TILEC_LIB_REPORT_PAGE_H
