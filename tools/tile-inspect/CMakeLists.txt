tilec_tool(tile-inspect TilecReport TilecPackage CLI11::CLI11)
