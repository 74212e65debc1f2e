if(TILEC_BUILD_COMPILER)
  tilec_tool(tilec TilecCompiler CLI11::CLI11)
endif()
