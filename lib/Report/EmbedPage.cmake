# Writes the C++ definition of one page of Page.h, from the folders PAGE/Shared and PAGE/NAME, and
# D3's files D3_SCRIPT.
foreach(path IN LISTS D3_SCRIPT)
  file(READ "${path}" text)
  string(APPEND d3 "${text}")
endforeach()
if(D3_LICENSE)
  file(READ "${D3_LICENSE}" d3_license)
endif()
file(READ "${PAGE}/Shared/Page.css" style)

# The scripts share one scope. Main.js starts the page, so it must follow all their constants.
file(GLOB scripts "${PAGE}/Shared/*.js" "${PAGE}/${NAME}/*.js")
list(REMOVE_ITEM scripts "${PAGE}/${NAME}/Main.js")
set(script "")
foreach(path IN LISTS scripts ITEMS "${PAGE}/${NAME}/Main.js")
  file(READ "${path}" text)
  string(APPEND script "${text}\n")
endforeach()

set(data ")tilec\", R\"tilec(")
file(READ "${PAGE}/Shared/Page.html" page)
string(CONFIGURE "${page}" page @ONLY)
string(TOLOWER "${NAME}" name)
file(WRITE "${NAME}Page.cpp" "#include \"Page.h\"

namespace tilec::report {
const Page ${name}Page = {R\"tilec(${page})tilec\"};
}
")
