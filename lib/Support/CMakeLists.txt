tilec_library(Support fmt::fmt spdlog::spdlog TBB::tbb)
