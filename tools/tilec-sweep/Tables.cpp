#include "Tables.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace tilec::sweeping {
namespace {

using Json = nlohmann::ordered_json;

/// A number if it is one, and a whole number if it can be.
Json valueOf(const std::string &key, const std::string &text) {
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (key == "name" || !value.is_number())
    return text;
  double number = value;
  return number == std::trunc(number) ? Json(int64_t(number)) : value;
}

/// The columns of one row, in order. A figure that the point does not have is null.
Json cellsOf(const Results &results, const Row &row) {
  Json cells;
  for (size_t index = 0; index < results.keys.size(); ++index)
    cells[results.keys[index].name] = valueOf(results.keys[index].name, row.point->values[index]);
  auto ifItFits = [&](auto value) { return row.fits ? Json(value) : Json(); };
  cells["fits"] = row.fits;
  cells["cycles"] = ifItFits(row.cycles);
  cells["io_cycles"] = ifItFits(row.ioCycles);
  cells["latency_seconds"] = ifItFits(row.seconds());
  cells["runs_per_second"] = ifItFits(1 / row.seconds());
  if (row.point->size)
    cells["items_per_second"] = ifItFits(row.throughput());
  cells["peak_tile_bytes"] = row.peakTileBytes ? Json(row.peakTileBytes) : Json();
  cells["limit"] = row.limit;
  cells["pareto"] = row.isOnParetoFront;
  cells["folder"] = row.folder;
  cells["error"] = row.error;
  return cells;
}

std::string csvField(const Json &cell) {
  if (!cell.is_string())
    return cell.is_null() ? "" : cell.dump();
  std::string text = cell;
  std::ranges::replace(text, '\n', ' ');
  text = printable(text);
  // A spreadsheet would run it as a formula.
  if (!text.empty() && std::string_view("=+-@").find(text[0]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of("\",;") == std::string::npos)
    return text;
  std::string quoted = "\"";
  for (char character : text)
    quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::string describe(const Row &row) {
  double rate = row.throughput();
  return fmt::format("{}: {} {} a second, {} a run, limited by {}", row.point->label,
                     rate < 100 ? fmt::format("{:.3g}", rate) : withCommas(std::llround(rate)),
                     row.point->size ? "items" : "runs", humanSeconds(row.seconds()), row.limit);
}

} // namespace

std::string toCsv(const Results &results) {
  std::string header, lines;
  for (const Row &row : results.rows) {
    header.clear();
    for (Json cells = cellsOf(results, row); const auto &[column, cell] : cells.items()) {
      header += column + ',';
      lines += csvField(cell) + ',';
    }
    header.back() = lines.back() = '\n';
  }
  return header + lines;
}

std::string toJson(const Results &results) {
  Json all = {{"version", 1}, {"title", results.title}, {"report", results.report}};
  for (const VariedKey &key : results.keys)
    all["keys"].push_back(key.name);
  for (const Row &row : results.rows) {
    all["rows"].push_back(cellsOf(results, row));
    all["rows"].back()["cycles_by_resource"] = row.cyclesByResource;
  }
  return all.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string summarise(const Results &results) {
  const std::vector<Row> &rows = results.rows;
  int64_t fitting = std::ranges::count(rows, true, &Row::fits);
  int64_t failed = std::ranges::count(rows, "", &Row::limit);
  std::string text = fmt::format("points           {}: {} fit, {} do not, {} failed\n",
                                 withCommas(std::ssize(rows)), withCommas(fitting),
                                 withCommas(std::ssize(rows) - fitting - failed), failed);
  if (fitting == 0)
    return text;
  auto best = [&](auto merit) {
    return describe(std::ranges::max(
        rows, {}, [&](const Row &row) { return std::pair(row.fits, merit(row)); }));
  };
  return text + fmt::format("best throughput  {}\nlowest latency   {}\n",
                            best([](const Row &row) { return row.throughput(); }),
                            best([](const Row &row) { return -row.seconds(); }));
}

} // namespace tilec::sweeping
