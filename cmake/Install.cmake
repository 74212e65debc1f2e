include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# In a wheel the programs go beside pip's scripts, where tilec finds tilec-import.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR "${SKBUILD_SCRIPTS_DIR}")
endif()
get_property(tools GLOBAL PROPERTY TILEC_TOOLS)
# MLIR's shared library lies outside the loader's search path.
set_target_properties(${tools} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${tools} DESTINATION "${CMAKE_INSTALL_BINDIR}" COMPONENT Programs)

# Adds a library of ours, and those that it links, to the CMake package as tilec::<Name>.
function(tilec_export library)
  get_property(ours GLOBAL PROPERTY TILEC_LIBRARIES)
  if(NOT library IN_LIST ours)
    return()
  endif()
  get_target_property(exported ${library} EXPORT_NAME)
  if(exported)
    return()
  endif()
  string(REGEX REPLACE "^Tilec" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${library} INTERFACE cxx_std_20)
  install(TARGETS ${library} EXPORT tilecTargets COMPONENT Development
          INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(DIRECTORY include/tilec/${name} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/tilec"
          COMPONENT Development OPTIONAL)
  get_target_property(dependencies ${library} LINK_LIBRARIES)
  foreach(dependency IN LISTS dependencies)
    tilec_export(${dependency})
  endforeach()
endfunction()

# The libraries that need no MLIR.
foreach(name IN ITEMS Simulator Report Schedule Planner Evaluator)
  tilec_export(Tilec${name})
endforeach()

set(destination "${CMAKE_INSTALL_LIBDIR}/cmake/tilec")
install(EXPORT tilecTargets NAMESPACE tilec:: DESTINATION "${destination}" COMPONENT Development)
write_basic_package_version_file(tilecConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/tilecConfig.cmake "${PROJECT_BINARY_DIR}/tilecConfigVersion.cmake"
        DESTINATION "${destination}" COMPONENT Development)
