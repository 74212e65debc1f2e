if(TILEC_BUILD_COMPILER)
  tilec_tool(tile-opt TilecCompiler)
  tilec_use_mlir(tile-opt)
endif()
