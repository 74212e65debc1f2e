tilec_library(Package TilecTarget)
