tilec_tool(tile-sim TilecSimulator CLI11::CLI11)
