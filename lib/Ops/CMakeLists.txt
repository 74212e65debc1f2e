tilec_library(Ops TilecEvaluator)
