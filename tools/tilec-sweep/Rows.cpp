#include "Rows.h"

#include "tilec/Support/Error.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstring>

namespace tilec::sweeping {
namespace {

using Json = nlohmann::json;
using Amounts = std::map<std::string, int64_t>;

std::string largestOf(const Amounts &amounts) {
  return std::ranges::max_element(amounts, {}, &Amounts::value_type::second)->first;
}

/// Kinds that one key of the target makes quicker belong together.
std::string resourceOf(const std::string &kind) {
  static const std::map<std::string, std::string> resources = {{"gemm", "matrix units"},
                                                               {"exchange", "exchange"},
                                                               {"stream", "streaming"},
                                                               {"spill", "streaming"}};
  return resources.contains(kind) ? resources.at(kind) : "other kernels";
}

Amounts cyclesByResource(const Json &stats) {
  Amounts cycles = {{"input and output", stats.at("io_cycles")}};
  for (const auto &[kind, amount] : stats.at("cycles_by_kind").items())
    cycles[resourceOf(kind)] += amount.get<int64_t>();
  if (int64_t links = stats.value("link_bound_cycles", int64_t{0})) {
    cycles["links"] = links;
    cycles["exchange"] -= links;
  }
  return cycles;
}

/// From the line with the error to the end: warnings come before it.
std::string errorOf(const Attempt &attempt) {
  if (attempt.status < 0)
    return fmt::format("tilec was ended by a signal: {}", strsignal(-attempt.status));
  std::string text = attempt.log;
  if (size_t mark = text.find("error: "); mark != std::string::npos)
    text.erase(0, text.rfind('\n', mark) + 1);
  text.erase(text.find_last_not_of('\n') + 1);
  return text.empty() ? fmt::format("tilec ended with status {}", attempt.status) : text;
}

Row rowOf(const Point &point, const Attempt &attempt) {
  Row row{.point = &point, .folder = attempt.folder, .fits = attempt.status == 0};
  if (!row.fits)
    row.error = errorOf(attempt);
  if (attempt.stats.empty()) {
    row.limit = attempt.isAnswer() ? "memory" : "";
    return row;
  }
  Json stats = Json::parse(attempt.stats);
  row.peakTileBytes = stats.at("peak_tile_bytes");
  if (!row.fits) {
    row.limit = "memory for " + largestOf(stats.at("fullest_tile"));
    return row;
  }
  row.cycles = stats.at("cycles");
  row.ioCycles = stats.at("io_cycles");
  row.cyclesByResource = cyclesByResource(stats);
  row.limit = largestOf(row.cyclesByResource);
  return row;
}

void markParetoFront(std::span<Row> rows) {
  std::vector<Row *> byLatency;
  for (Row &row : rows)
    if (row.fits)
      byLatency.push_back(&row);
  auto rank = [](const Row *row) { return std::pair(row->seconds(), -row->throughput()); };
  std::ranges::sort(byLatency, {}, rank);
  const Row *best = nullptr;
  for (Row *row : byLatency)
    if (!best || row->throughput() > best->throughput() || rank(row) == rank(best)) {
      row->isOnParetoFront = true;
      best = row;
    }
}

} // namespace

double Row::seconds() const {
  return double(std::max<int64_t>(1, cycles + ioCycles)) / double(point->clockHz);
}

double Row::throughput() const { return double(std::max<int64_t>(1, point->size)) / seconds(); }

std::vector<Row> rowsOf(std::span<const Point> points, std::span<const Attempt> attempts) {
  std::vector<Row> rows(points.size());
  std::ranges::transform(points, attempts, rows.begin(), rowOf);
  markParetoFront(rows);
  return rows;
}

} // namespace tilec::sweeping
