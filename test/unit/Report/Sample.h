#ifndef TILEC_TEST_UNIT_REPORT_SAMPLE_H
#define TILEC_TEST_UNIT_REPORT_SAMPLE_H

#include "tilec/Package/Program.h"

namespace tilec::sample {

/// The end of memory, rounded down to 32.
constexpr int64_t top = 0xe7ba0;

inline TileCall fillOn(std::vector<int32_t> tiles, int64_t address, int64_t bytes, int32_t origin) {
  Call call = {.kernel = Kernel::Fill, .bytes = bytes, .writes = {{.address = address}}};
  return {std::move(tiles), std::move(call), origin};
}

/// On four tiles: 0 input to tile 0; 1 repeat; 2 multicast to tiles 1 and 2; 3 fills on tiles 1
/// and 2, of 7,416 and 816 cycles; 4 end; 5 output. Tile 1 has the most weights.
inline Executable executable(int64_t iterations = 3) {
  constexpr int32_t x = top - 256, copy = x - 256, y = copy - 57'600;
  TransferGroup multicast = {
      .origin = 0,
      .reason = Reason::Weights,
      .transfers = {{.source = x, .destination = copy, .bytes = 256, .start = 99}},
      .receiverStarts = {0, 2},
      .receiverTiles = {1, 2}};
  Program program;
  program.steps = {
      HostStep{Purpose::Input, {{.runs = {{.tile = 0, .address = x, .bytes = 256}}}}},
      RepeatStep{iterations},
      ExchangeStep{{multicast}},
      ComputeStep{{fillOn({1}, y, 57'600, 1), fillOn({2}, y, 4'800, 1)}},
      EndStep{},
      HostStep{Purpose::Output, {{.runs = {{.tile = 1, .address = y, .bytes = 256}}}}},
  };
  program.buffers = {
      {.name = "x", .bytes = 256, .address = x, .firstStep = 0, .lastStep = 4},
      {.name = "copy", .origin = 0, .bytes = 256, .address = copy, .firstStep = 2, .lastStep = 3},
      {.name = "y", .origin = 1, .bytes = 57'600, .address = y, .firstStep = 3, .lastStep = 5},
      {.name = "unused", .bytes = 64},
      {.name = "w", .bytes = 512, .resident = 0},
  };
  program.operations = {
      {.name = "fetch", .precision = "f16"},
      {.name = "clear",
       .precision = "f16",
       .grid = {{"rows", 8, 2, 4, 1}, {"columns", 4, 1, 4, 1}}},
  };

  Executable executable;
  executable.target.tiles = 4;
  executable.residents = {
      {.name = "w", .bytes = 512, .tiles = {0, 1}, .addresses = {0x70200, 0x70200}},
      {.name = "b", .bytes = 512, .tiles = {1}, .addresses = {0x70000}},
  };
  executable.programs = {std::move(program)};
  return executable;
}

} // namespace tilec::sample

#endif // TILEC_TEST_UNIT_REPORT_SAMPLE_H
