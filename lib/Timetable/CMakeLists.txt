tilec_library(Timetable TilecTarget)
target_include_directories(TilecTimetable SYSTEM PRIVATE "${TILEC_XXHASH_INCLUDE}")
