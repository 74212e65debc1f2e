tilec_tool(tilec-sweep TilecReport TilecFormats CLI11::CLI11)
