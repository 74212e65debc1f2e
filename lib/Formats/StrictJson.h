#ifndef TILEC_FORMATS_STRICTJSON_H
#define TILEC_FORMATS_STRICTJSON_H

#include <nlohmann/json.hpp>

namespace tilec {

/// Refuses bad syntax, great length, deep nesting, and repeated keys, of which json::parse would
/// keep the last.
nlohmann::json parseStrictJson(std::string_view text);

} // namespace tilec

#endif // TILEC_FORMATS_STRICTJSON_H
