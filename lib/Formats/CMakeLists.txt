tilec_library(Formats TilecSupport nlohmann_json::nlohmann_json ZLIB::ZLIB)
