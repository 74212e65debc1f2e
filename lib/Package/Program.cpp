#include "tilec/Package/Program.h"

namespace tilec {

std::span<const std::string_view> enumNames(Purpose) {
  static constexpr std::string_view names[] = {"input", "output", "stream", "load", "store"};
  return names;
}

bool ExchangeStep::hasTimetable() const {
  for (const TransferGroup &group : groups)
    if (!group.transfers.empty())
      return group.transfers.front().start >= 0;
  return true;
}

} // namespace tilec
