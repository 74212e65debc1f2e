tilec_library(Kernels TilecTarget hwy::hwy)
