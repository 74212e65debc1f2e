tilec_library(Support fmt::fmt TBB::tbb)
# Its shared library would need a newer libstdc++ than a wheel may.
if(TILEC_SELF_CONTAINED)
  target_link_libraries(TilecSupport PRIVATE spdlog::spdlog_header_only)
else()
  target_link_libraries(TilecSupport PRIVATE spdlog::spdlog)
endif()
