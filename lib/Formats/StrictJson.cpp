#include "StrictJson.h"

#include "Diagnosis.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Text.h"

#include <set>

namespace tilec {
namespace {

using nlohmann::json;

/// The limit of a safetensors header, which we apply to an index of shards too.
constexpr uint64_t longestJson = 100'000'000;

/// Reads the text without building it, and throws at the first fault.
class JsonScreen : public json::json_sax_t {
public:
  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(number_integer_t) override { return true; }
  bool number_unsigned(number_unsigned_t) override { return true; }
  bool number_float(number_float_t, const string_t &) override { return true; }
  bool string(string_t &) override { return true; }
  bool binary(binary_t &) override { return true; }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t &name) override {
    if (!keys.back().insert(name).second)
      fail("the key {} appears twice", quote(name));
    return true;
  }

  bool parse_error(size_t position, const std::string &token, const json::exception &) override {
    fail("the JSON is malformed at its byte {}, near {}", position, quote(token));
  }

private:
  bool enter() {
    keys.emplace_back();
    if (std::ssize(keys) > limits::nesting)
      fail("the JSON nests deeper than the limit of {}", limits::nesting);
    return true;
  }

  bool leave() {
    keys.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys;
};

} // namespace

json parseStrictJson(std::string_view text) {
  if (text.size() > longestJson)
    fail("the JSON has {} bytes, and the limit is {}", withCommas(std::ssize(text)),
         withCommas(longestJson));
  JsonScreen screen;
  json::sax_parse(text, &screen);
  return json::parse(text);
}

} // namespace tilec
