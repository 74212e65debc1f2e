tilec_library(Allocator TilecSupport)
