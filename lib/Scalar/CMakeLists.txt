tilec_library(Scalar TilecSupport)
