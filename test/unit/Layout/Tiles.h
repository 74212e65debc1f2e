#ifndef TILEC_TEST_LAYOUT_TILES_H
#define TILEC_TEST_LAYOUT_TILES_H

#include "tilec/Package/Program.h"

#include <map>

namespace tilec::test {

/// The least machine that can run a move. Memory holds a label for each byte, not its value, so a
/// stray byte is never right by chance. Each function throws if a rule of the machine is broken.
class Tiles {
public:
  /// A fill's labels are its own bytes, 0 to 255.
  using Label = int32_t;
  static constexpr Label garbage = -1;

  /// The buffers have these sizes on every tile.
  Tiles(const Target &target, Shape bufferBytes);

  Label &at(int32_t tile, int32_t buffer, int64_t offset);
  void compute(const std::vector<TileCall> &calls);
  void exchange(const std::vector<TransferGroup> &groups);

private:
  void run(int32_t tile, const Call &call, int64_t from, int64_t to);

  Target target;
  Shape bufferBytes;
  std::map<std::pair<int32_t, int32_t>, std::vector<Label>> memory;
};

/// What a phase asks of its busiest tile.
struct Traffic {
  int64_t load = 0, ends = 0;
};
Traffic trafficOf(const std::vector<TransferGroup> &groups, const Target &target);

} // namespace tilec::test

#endif // TILEC_TEST_LAYOUT_TILES_H
