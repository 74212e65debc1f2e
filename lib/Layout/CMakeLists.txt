tilec_library(Layout TilecTarget)
