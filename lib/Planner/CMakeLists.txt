tilec_library(Planner TilecLayout TilecTask)
