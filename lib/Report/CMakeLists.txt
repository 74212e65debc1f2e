tilec_library(Report TilecPackage)
