tilec_library(Planner TilecOps)
