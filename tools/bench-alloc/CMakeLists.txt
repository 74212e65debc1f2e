tilec_tool(bench-alloc TilecAllocator CLI11::CLI11)
