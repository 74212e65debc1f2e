#include "tilec/Package/HostBlocks.h"

namespace tilec {

ByteRange tensorRangeOf(const HostBlock &block) {
  return sweep({block.tensorOffset, block.tensorOffset + 1}, block.tensorStrides, block.counts);
}

void splitUntil(const HostBlock &block, const std::function<bool(const HostBlock &)> &take) {
  if (product(block.counts) == 0 || take(block))
    return;
  auto rank = [&](size_t axis) {
    return block.counts[axis] > 1 ? std::abs(block.tensorStrides[axis]) : -1;
  };
  size_t longest = 0;
  for (size_t axis = 1; axis < block.counts.size(); ++axis)
    longest = rank(axis) > rank(longest) ? axis : longest;

  HostBlock part = block;
  int64_t half = part.counts[longest] /= 2;
  splitUntil(part, take);
  part.counts[longest] = block.counts[longest] - half;
  part.tensorOffset += half * block.tensorStrides[longest];
  part.runOffset += half * block.runStrides[longest];
  splitUntil(part, take);
}

} // namespace tilec
