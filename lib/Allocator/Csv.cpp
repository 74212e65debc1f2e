#include "tilec/Allocator/Csv.h"

#include "tilec/Support/Error.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <map>

namespace tilec::allocator {
namespace {

using Row = std::vector<std::string>;

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lowerCase(std::string text) {
  for (char &letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// Splits text into rows of fields, with RFC 4180's quotes and any kind of line end.
class RowReader {
public:
  RowReader(std::string_view text, char separator) : rest(text), separator(separator) {}

  bool atEnd() const { return rest.empty(); }
  /// The line on which the last row began.
  int64_t line() const { return rowLine; }

  Row next() {
    rowLine = linesEnded + 1;
    Row row = {field()};
    while (accept(separator))
      row.push_back(field());
    accept('\r');
    accept('\n');
    ++linesEnded;
    return row;
  }

private:
  bool accept(char wanted) {
    bool found = rest.starts_with(wanted);
    rest.remove_prefix(found ? 1 : 0);
    return found;
  }

  std::string_view takeUntil(std::string_view stops) {
    std::string_view taken = rest.substr(0, rest.find_first_of(stops));
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::string field() {
    while (accept(' '))
      continue;
    std::string value = accept('"') ? quoted() : "";
    return value += trim(takeUntil(std::string{separator, '\r', '\n'}));
  }

  std::string quoted() {
    for (std::string value;; value += '"') {
      value += takeUntil("\"");
      if (!accept('"'))
        fail("a quote is never closed");
      if (!accept('"')) {
        linesEnded += std::ranges::count(value, '\n');
        return value;
      }
    }
  }

  std::string_view rest;
  char separator;
  int64_t linesEnded = 0, rowLine = 1;
};

bool isBlank(std::span<const std::string> fields) {
  return std::ranges::all_of(fields, [](const std::string &field) { return field.empty(); });
}

class Columns {
public:
  explicit Columns(Row header) : names(std::move(header)) {
    for (std::string &name : names)
      name = lowerCase(name);
  }

  bool has(std::string_view name) const { return std::ranges::count(names, name) > 0; }

  void verify() const {
    for (std::string_view name : {"id", "lower", "upper", "size", "alignment"}) {
      if (!has(name) && name != "alignment")
        fail("the header lacks the column '{}'\n  note: expected id,lower,upper,size", name);
      if (std::ranges::count(names, name) > 1)
        fail("the header has the column '{}' twice", name);
    }
  }

  const std::string &text(const Row &row, std::string_view name) const {
    size_t column = std::ranges::find(names, name) - names.begin();
    if (column >= row.size() ||
        !isBlank(std::span(row).subspan(std::min(row.size(), names.size()))))
      fail("the row has {}, and the header has {}", countOf(std::ssize(row), "field"),
           names.size());
    return row[column];
  }

  int64_t number(const Row &row, std::string_view name) const {
    std::string_view digits = trim(text(row, name));
    int64_t value = 0;
    auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    // Data frames write 12 as 12.0. More zeros could be a thousands separator.
    std::string_view tail = digits.substr(end - digits.data());
    if (error != std::errc() || !(tail.empty() || tail == ".0"))
      fail("'{}' must be a whole number of 64 bits, in plain digits, and is '{}'", name,
           printable(digits.substr(0, 40)));
    return value;
  }

private:
  Row names;
};

/// Spreadsheets in many locales write semicolons or tabs. The right one cuts columns' names out of
/// the header, which a title or a comment may precede.
char findSeparator(std::string_view text) {
  while (!text.empty()) {
    std::string line(text.substr(0, text.find_first_of("\r\n")));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    std::erase(line, '"');
    if (trim(line).starts_with('#'))
      continue;
    for (char separator : {',', ';', '\t', '|'})
      if (Columns columns(RowReader(line, separator).next());
          columns.has("lower") + columns.has("upper") + columns.has("size") >= 2)
        return separator;
  }
  return ',';
}

Buffer readBuffer(const Columns &columns, const Row &row) {
  Buffer buffer{columns.number(row, "lower"), columns.number(row, "upper"),
                columns.number(row, "size"),
                columns.has("alignment") ? columns.number(row, "alignment") : 1};
  if (buffer.death < buffer.birth)
    fail("'upper' is {}, below the {} of 'lower'", buffer.death, buffer.birth);
  if (buffer.size < 0 || buffer.size > addressLimit)
    fail("'size' is {}, outside 0 to {}", buffer.size, addressLimit);
  if (buffer.alignment < 1 || !std::has_single_bit<uint64_t>(buffer.alignment))
    fail("'alignment' is {}, which is not a power of two", buffer.alignment);
  return buffer;
}

/// Passes over blank rows, and rows of one field: a title, a comment or Excel's "sep=;".
Columns readHeader(RowReader &reader) {
  while (!reader.atEnd()) {
    Row row = reader.next();
    if (std::ranges::count(row, "") + 1 >= std::ssize(row) || row[0].starts_with('#'))
      continue;
    Columns columns(std::move(row));
    columns.verify();
    return columns;
  }
  fail("the file has no header\n  note: expected id,lower,upper,size");
}

/// A spreadsheet's row of sums is a well-formed buffer, and would double the problem's size.
bool endsInTotals(const BufferTable &table) {
  auto isSum = [&](int64_t Buffer::*column) {
    __int128 sum = 0;
    for (const Buffer &buffer : std::span(table.buffers).first(table.buffers.size() - 1))
      sum += buffer.*column;
    return sum == table.buffers.back().*column;
  };
  return table.ids.size() > 2 && lowerCase(table.ids.back()).starts_with("total") &&
         isSum(&Buffer::birth) && isSum(&Buffer::death) && isSum(&Buffer::size);
}

BufferTable readTable(RowReader &reader) {
  const Columns columns = readHeader(reader);
  BufferTable table;
  std::map<std::string, int64_t> lines;
  while (!reader.atEnd()) {
    Row row = reader.next();
    if (isBlank(row))
      continue;
    table.buffers.push_back(readBuffer(columns, row));
    const std::string &id = table.ids.emplace_back(columns.text(row, "id"));
    if (auto [entry, isNew] = lines.try_emplace(id, reader.line()); !isNew)
      fail("the id '{}' is also on line {}", printable(id.substr(0, 40)), entry->second);
  }
  if (endsInTotals(table))
    fail("the row '{}' holds the sums of the columns\n  note: delete it, or rename it if it is a "
         "buffer",
         printable(table.ids.back().substr(0, 40)));
  return table;
}

std::string asField(const std::string &text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos && trim(text) == text)
    return text;
  std::string field = "\"";
  for (char letter : text)
    field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

} // namespace

BufferTable parseCsv(std::string_view text, std::string_view fileName) {
  RowReader reader(text, findSeparator(text));
  try {
    return readTable(reader);
  } catch (const Error &error) {
    throw Error(error.what(), error.code, fmt::format("{}:{}", fileName, reader.line()));
  }
}

std::string toCsv(const BufferTable &table, const Solution &solution) {
  bool aligned =
      std::ranges::any_of(table.buffers, [](const Buffer &b) { return b.alignment > 1; });
  std::string text = fmt::format("id,lower,upper,size,{}offset\n", aligned ? "alignment," : "");
  for (size_t index = 0; index < table.buffers.size(); ++index) {
    const Buffer &buffer = table.buffers[index];
    text += fmt::format("{},{},{},{},{}{}\n", asField(table.ids[index]), buffer.birth, buffer.death,
                        buffer.size, aligned ? fmt::format("{},", buffer.alignment) : "",
                        solution.addresses[index]);
  }
  return text;
}

} // namespace tilec::allocator
