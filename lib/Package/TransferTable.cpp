#include "TransferTable.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>

namespace tilec {
namespace {

/// All arithmetic on a column is modulo 2^32.
using Column = std::vector<uint32_t>;

/// Bounds what a small file can unpack to.
constexpr size_t longestCopy = 256;

constexpr int32_t Transfer::*plainFields[] = {&Transfer::sender, &Transfer::source,
                                              &Transfer::destination, &Transfer::bytes,
                                              &Transfer::receivers};

class Writer {
public:
  explicit Writer(int64_t chips) : chips(chips) {}

  void addDifferences(Column column) {
    std::adjacent_difference(column.begin(), column.end(), column.begin());
    add(column);
  }

  void add(const Column &column) {
    addNumber(column.size());
    std::array<uint32_t, 256> lastSeen = {};
    size_t distance = 1;
    for (size_t at = 0; at < column.size();) {
      // A value that was last met one row ago likely starts the same row again.
      uint32_t &seen = lastSeen[column[at] * 0x9e3779b1 >> 24];
      size_t length = 0;
      for (size_t candidate : {size_t{1}, distance, at - seen, column.size() / chips})
        if (size_t match = matchAt(column, at, candidate); match > std::max<size_t>(length, 1))
          std::tie(length, distance) = std::pair(match, candidate);
      seen = uint32_t(at);
      if (length > 0) {
        addNumber(2 * (length - 1) + 1);
        addNumber(distance);
      } else {
        addNumber(2 * uint64_t{column[at] << 1 ^ uint32_t(int32_t(column[at]) >> 31)});
      }
      at += std::max<size_t>(length, 1);
    }
  }

  std::vector<uint8_t> bytes;

private:
  static size_t matchAt(const Column &column, size_t at, size_t distance) {
    if (distance == 0 || distance > at)
      return 0;
    auto first = column.begin() + at, last = first + std::min(longestCopy, column.size() - at);
    return std::mismatch(first, last, first - distance).first - first;
  }

  void addNumber(uint64_t number) {
    for (; number >= 0x80; number >>= 7)
      bytes.push_back(uint8_t(number | 0x80));
    bytes.push_back(uint8_t(number));
  }

  size_t chips;
};

class Reader {
public:
  explicit Reader(std::span<const uint8_t> bytes) : bytes(bytes) {}

  Column takeSums() {
    Column column = take();
    std::partial_sum(column.begin(), column.end(), column.begin());
    return column;
  }

  Column take() {
    uint64_t size = takeNumber();
    require(size <= bytes.size() * longestCopy / 2);
    Column column(size);
    for (size_t at = 0; at < size;) {
      uint64_t token = takeNumber(), value = token / 2;
      if (token % 2 == 0) {
        column[at++] = uint32_t(value >> 1 ^ -(value & 1));
        continue;
      }
      uint64_t distance = takeNumber();
      require(value < std::min(longestCopy, size - at) && distance >= 1 && distance <= at);
      for (size_t end = at + value + 1; at < end; ++at)
        column[at] = column[at - distance];
    }
    return column;
  }

  bool isDone() const { return bytes.empty(); }

  static void require(bool holds) {
    if (!holds)
      fail("a table of transfers is malformed");
  }

private:
  uint64_t takeNumber() {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      require(!bytes.empty() && shift < 35);
      uint8_t byte = bytes.front();
      bytes = bytes.subspan(1);
      number |= uint64_t{byte & 0x7fu} << shift;
      if (byte < 0x80)
        return number;
    }
  }

  std::span<const uint8_t> bytes;
};

/// Guesses each start from those before it: a sender's transfers to one set mostly go back to back.
class StartPredictor {
public:
  explicit StartPredictor(size_t transfers)
      : latest(std::bit_ceil(std::min<size_t>(transfers, 2048))) {}

  uint32_t guess(const Transfer &transfer) {
    const Transfer *before = latestLike(transfer);
    if (before && before->sender == transfer.sender && before->receivers == transfer.receivers)
      return uint32_t(before->start) + uint32_t(before->bytes) / (before->paired ? 8 : 4) + 2;
    return previousStart;
  }

  void note(const Transfer &transfer) {
    latestLike(transfer) = &transfer;
    previousStart = transfer.start;
  }

private:
  const Transfer *&latestLike(const Transfer &transfer) {
    return latest[transfer.sender & (latest.size() - 1)];
  }

  std::vector<const Transfer *> latest;
  uint32_t previousStart = 0;
};

template <typename Field> Column columnOf(std::span<const Transfer> transfers, const Field &field) {
  Column column(transfers.size());
  for (size_t row = 0; row < column.size(); ++row)
    column[row] = std::invoke(field, transfers[row]);
  return column;
}

} // namespace

std::vector<uint8_t> packTransfers(const TransferGroup &group, int64_t chips) {
  Writer writer(std::max<int64_t>(chips, 1));
  for (const std::vector<int32_t> *list : {&group.receiverStarts, &group.receiverTiles})
    writer.addDifferences({list->begin(), list->end()});
  for (int32_t Transfer::*field : plainFields)
    writer.addDifferences(columnOf(group.transfers, field));
  writer.add(columnOf(group.transfers, &Transfer::paired));

  StartPredictor predictor(group.transfers.size());
  writer.add(columnOf(group.transfers, [&](const Transfer &transfer) {
    uint32_t error = transfer.start - predictor.guess(transfer);
    predictor.note(transfer);
    return error;
  }));
  return std::move(writer.bytes);
}

void unpackTransfers(std::span<const uint8_t> bytes, TransferGroup &group) {
  Reader reader(bytes);
  for (std::vector<int32_t> *list : {&group.receiverStarts, &group.receiverTiles}) {
    Column column = reader.takeSums();
    list->assign(column.begin(), column.end());
  }
  std::vector<Column> columns;
  while (columns.size() < std::size(plainFields))
    columns.push_back(reader.takeSums());
  Column paired = reader.take(), errors = reader.take();
  size_t count = paired.size();
  Reader::require(reader.isDone() && errors.size() == count &&
                  std::ranges::count(columns, count, &Column::size) == std::ssize(columns));

  group.transfers.resize(count);
  StartPredictor predictor(count);
  for (size_t row = 0; row < count; ++row) {
    Transfer &transfer = group.transfers[row];
    for (size_t field = 0; field < std::size(plainFields); ++field)
      transfer.*plainFields[field] = int32_t(columns[field][row]);
    transfer.paired = paired[row] != 0;
    transfer.start = int32_t(predictor.guess(transfer) + errors[row]);
    Reader::require(transfer.start >= 0);
    predictor.note(transfer);
  }
}

} // namespace tilec
