add_subdirectory(unit)
if(TILEC_FUZZ)
  add_subdirectory(fuzz)
endif()
