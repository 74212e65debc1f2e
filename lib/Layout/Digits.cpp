#include "Digits.h"

namespace tilec {

static const Linear &expression(const IndexMap &map, size_t number) {
  return number < map.source.size() ? map.source[number]
                                    : map.guards[number - map.source.size()].value;
}

void addOffsets(Box &box, const IndexMap &map, MapColumns columns) {
  for (size_t i = 0; i < MapColumns::countFor(map); ++i)
    box.base(columns.first + i) += expression(map, i).offset;
}

bool addDigits(Boxes &boxes, const IndexMap &map, size_t axis, size_t index, MapColumns columns,
               size_t most) {
  size_t firstDigit = map.firstDigit(axis), rest = columns.scratch;
  for (size_t digit = map.digits[axis].size(); digit-- > 0; std::swap(index, rest)) {
    if (digit > 0 && !divide(boxes, index, map.digits[axis][digit], rest, most))
      return false;
    for (Box &box : boxes)
      for (size_t i = 0; i < MapColumns::countFor(map); ++i)
        box.add(columns.first + i, index, expression(map, i).steps[firstDigit + digit]);
  }
  return true;
}

} // namespace tilec
