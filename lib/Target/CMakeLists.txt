tilec_library(Target TilecScalar nlohmann_json::nlohmann_json)
