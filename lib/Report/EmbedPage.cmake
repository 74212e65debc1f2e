# Writes OUTPUT, the C++ definitions of Page.h, from the folder PAGE and the D3 bundle D3_SCRIPT.
file(READ "${D3_SCRIPT}" d3)
if(D3_LICENSE)
  file(READ "${D3_LICENSE}" d3_license)
endif()
file(READ "${PAGE}/Page.css" style)

# The scripts share one scope. Main.js starts the page, so it must follow all their constants.
file(GLOB scripts "${PAGE}/*.js")
list(REMOVE_ITEM scripts "${PAGE}/Main.js")
set(script "")
foreach(path IN LISTS scripts ITEMS "${PAGE}/Main.js")
  file(READ "${path}" text)
  string(APPEND script "${text}\n")
endforeach()

set(data ")tilec\";\nconst std::string_view pageAfterData = R\"tilec(")
file(READ "${PAGE}/Page.html" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${OUTPUT}" "#include \"Page.h\"

namespace tilec::report {
const std::string_view pageBeforeData = R\"tilec(${page})tilec\";
}
")
