tilec_library(Task TilecTarget)
