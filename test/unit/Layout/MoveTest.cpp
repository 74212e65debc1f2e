#include "Cases.h"
#include "Tiles.h"
#include "tilec/Layout/Expansion.h"
#include "tilec/Layout/MoveCost.h"

#include <gtest/gtest.h>

namespace tilec::test {
namespace {

using enum ScalarType;
using Label = Tiles::Label;

constexpr int seeds = 200;

/// Calls visit(tiles, offset, element) for each place that holds an element of the tensor, or that
/// kernels read as padding. The element is row-major, or `filled`.
template <typename Visit>
void forEachPlace(const Layout &layout, const Target &target, Visit visit) {
  Storage storage = layout.storage();
  Shape extents;
  for (const AxisLayout &cut : layout.axes)
    extents.push_back(cut.period ? cut.period * cut.chunks : cut.extent);
  for (int64_t number = 0, end = product(extents); number < end; ++number) {
    Shape position = positionOf(number, extents);
    int64_t point = 0, offset = 0, element = 0;
    bool isPadding = false;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const AxisLayout &cut = layout.axes[axis];
      int64_t period = extents[axis] / cut.chunks, panel = cut.panel ? cut.panel : cut.block;
      int64_t rest = position[axis] % period, local = rest % cut.block;
      point += rest / cut.block * cut.pointStride;
      offset += position[axis] / period * storage.chunkBytes +
                local / panel * storage.panelStrides[axis] + local % panel * storage.strides[axis];
      element = element * cut.extent + position[axis];
      isPadding |= position[axis] >= cut.extent;
    }
    visit(layout.tilesOf({{}, point}, target), offset, isPadding ? filled : element);
  }
}

/// Byte i of the fill is i + 1, and the source's bytes are numbered from 256.
Label labelOf(int64_t element, int64_t byte) {
  return Label(element == filled ? byte + 1 : 256 + 8 * element + byte);
}
uint64_t fillOf(ScalarType type) {
  return 0x0807060504030201 & (UINT64_MAX >> (64 - 8 * sizeOf(type)));
}

Case randomCase(uint64_t seed, ScalarType type) {
  Random random(seed);
  Target target{.chips = random.oneOf({1, 1, 2}), .tiles = random.oneOf({1, 3, 4, 7, 16})};
  Shape shape = random.shape(200);
  IndexMap view = random.view(shape);
  return {target, random.layout(type, shape, target.totalTiles(), false), view,
          random.layout(type, view.shape(), target.totalTiles(), true)};
}

/// Runs moves of one source into one destination, which must then hold `wanted`.
testing::AssertionResult delivers(const std::vector<Move> &moves, const Shape &wanted,
                                  const Target &target) try {
  const Layout &source = moves[0].source, &destination = moves[0].destination;
  int64_t size = sizeOf(source.type), wrong = 0;
  Expansion all;
  Shape buffers = {source.bytes(), destination.bytes()};
  for (const Move &move : moves) {
    // Each move has a landing buffer of its own, and all share one phase.
    Expansion own = expand(move, fillOf(source.type), target);
    auto bind = [&](int32_t &buffer) {
      buffer = buffer == LandingBuffer ? int32_t(buffers.size()) : buffer;
    };
    for (TransferGroup &group : own.groups)
      bind(all.groups.emplace_back(std::move(group)).destinationBuffer);
    for (TileCall &copy : own.copies) {
      for (Operand &read : copy.call.reads)
        bind(read.buffer);
      bind(copy.call.writes[0].buffer);
      all.copies.push_back(std::move(copy));
    }
    std::ranges::move(own.fills, std::back_inserter(all.fills));
    buffers.push_back(own.landingBytes);
  }

  Tiles tiles(target, buffers);
  forEachPlace(source, target,
               [&](const std::vector<int32_t> &holders, int64_t offset, int64_t element) {
                 for (int64_t byte = 0; byte < size && element != filled; ++byte)
                   tiles.at(holders[0], SourceBuffer, offset + byte) = labelOf(element, byte);
               });
  tiles.compute(all.fills);
  tiles.exchange(all.groups);
  tiles.compute(all.copies);

  // A free move's value stays in the source's buffer, and must be right there as well.
  bool isShared = isFree(moves[0], target) && !destination.isPadded();
  forEachPlace(destination, target,
               [&](const std::vector<int32_t> &holders, int64_t offset, int64_t element) {
                 for (int32_t tile : holders)
                   for (int64_t byte = 0; byte < size; ++byte) {
                     Label label = labelOf(element == filled ? filled : wanted[element], byte);
                     wrong += tiles.at(tile, DestinationBuffer, offset + byte) != label;
                     wrong += isShared && tiles.at(tile, SourceBuffer, offset + byte) != label;
                   }
               });
  return wrong ? testing::AssertionFailure() << wrong << " bytes are wrong"
               : testing::AssertionSuccess();
} catch (const Error &error) {
  return testing::AssertionFailure() << error.what();
}

testing::AssertionResult delivers(const Case &c) {
  return delivers({c.move()}, tabulate(c.view, c.source.shape()), c.target);
}

TEST(Layout, StoresPanelsInTheMatrixUnitsOrder) {
  // [K / 16][5 rows][16] of f16: 2 bytes a value, 32 a row, 5 × 32 a panel, and 3 panels.
  Layout left{
      .type = F16, .axes = {{5, 5}, {.extent = 40, .block = 48, .panel = 16}}, .order = {1, 0, 1}};
  Storage storage = left.storage();
  EXPECT_EQ(storage.strides, (Shape{32, 2}));
  EXPECT_EQ(storage.panelStrides, (Shape{0, 160}));
  EXPECT_EQ(left.bytes(), 480);
}

TEST(Layout, PadsRowsToEightBytes) { EXPECT_EQ(Layout::whole(I1, {3, 9}).bytes(), 3 * 16); }

class RandomMoves : public testing::TestWithParam<ScalarType> {};
INSTANTIATE_TEST_SUITE_P(Types, RandomMoves, testing::Values(I1, F16, F32),
                         [](const auto &info) { return std::string(nameOf(info.param)); });

TEST_P(RandomMoves, DeliverTheView) {
  for (int seed = 0; seed < seeds; ++seed)
    EXPECT_TRUE(delivers(randomCase(seed, GetParam()))) << "seed " << seed;
}

TEST_P(RandomMoves, PiecesOfAConcatenationSpareOneAnother) {
  for (int seed = 0; seed < seeds / 4; ++seed) {
    // The tensor's tail, and then its head.
    Random random(seed);
    Target target{.tiles = 8};
    Shape shape = random.shape(200), zeros(shape.size(), 0);
    int64_t axis = random.between(0, std::ssize(shape) - 1), extent = ++shape[axis],
            cut = random.between(1, extent - 1);
    auto with = [&](Shape values, int64_t value) { return values[axis] = value, values; };
    IndexMap tail = IndexMap::slice(shape, with(shape, extent - cut), with(zeros, cut));
    IndexMap head = IndexMap::slice(shape, with(shape, cut), zeros);
    Layout from = random.layout(GetParam(), shape, 8, false),
           to = random.layout(GetParam(), shape, 8, false);
    if (to.chunks() > 1)
      continue;

    Shape wanted = firstIntegers(product(shape));
    int64_t stride = rowMajorStrides(shape)[axis];
    for (int64_t &element : wanted)
      element += (element / stride % extent + cut < extent ? cut : cut - extent) * stride;
    EXPECT_TRUE(delivers({{from, tail, to, zeros}, {from, head, to, with(zeros, extent - cut)}},
                         wanted, target))
        << "seed " << seed;
  }
}

TEST_P(RandomMoves, WeightsAreWrittenWhereKernelsReadThem) {
  for (int seed = 0; seed < seeds / 4; ++seed) {
    Case c = randomCase(seed, GetParam());
    int64_t size = sizeOf(GetParam());
    Random random(seed);
    std::vector<std::byte> tensor(product(c.source.shape()) * size);
    std::ranges::generate(tensor, [&] { return std::byte(random.between(0, 255)); });

    Layout host = Layout::whole(GetParam(), c.source.shape());
    std::map<int32_t, std::vector<std::byte>> shards;
    for (int64_t number = 0; number < c.destination.shardCount(); ++number) {
      Shard shard = c.destination.shard(number);
      std::vector<std::byte> &bytes = shards[c.destination.tileOf(shard.point, c.target)];
      bytes.resize(c.destination.bytes());
      writeShard({host, c.view, c.destination, {}, /*fromHost=*/true}, shard, tensor.data(),
                 fillOf(GetParam()), bytes);
    }
    Shape table = tabulate(c.view, host.shape());
    int64_t wrong = 0;
    forEachPlace(c.destination, c.target,
                 [&](const std::vector<int32_t> &holders, int64_t offset, int64_t element) {
                   int64_t from = element == filled ? filled : table[element];
                   for (int64_t byte = 0; byte < size; ++byte)
                     wrong += shards.at(holders[0]).at(offset + byte) !=
                              (from == filled ? std::byte(byte + 1) : tensor[from * size + byte]);
                 });
    EXPECT_EQ(wrong, 0) << "seed " << seed;
  }
}

TEST(Move, LongRunsAreCutAndPaired) {
  // 20,000 bytes are more than one transfer carries.
  Case c{{.tiles = 4},
         Layout::whole(F32, {5000}),
         IndexMap::identity({5000}),
         cutInto(F32, {5000}, {1}, 4)};
  EXPECT_TRUE(delivers(c));
  std::vector<Transfer> transfers = expand(c.move(), 0, c.target).groups.at(0).transfers;
  EXPECT_EQ(transfers.size(), 2);
  EXPECT_TRUE(std::ranges::all_of(transfers, &Transfer::paired));
}

TEST(Move, IsFreeOnlyIfNoByteChangesPlace) {
  Target target{.tiles = 4};
  Layout rows = cutInto(F32, {8, 6}, {4, 1}), flat = cutInto(F32, {48}, {4}),
         thirds = cutInto(F32, {48}, {3});
  IndexMap flatten = IndexMap::group({8, 6}, {{0, 1}});
  EXPECT_TRUE(isFree({rows, flatten, flat}, target));
  EXPECT_TRUE(estimate({rows, flatten, flat}, target).free);
  EXPECT_FALSE(isFree({rows, flatten, thirds}, target));
  EXPECT_FALSE(estimate({rows, flatten, thirds}, target).free);
}

/// The share of the ratios that lie within `factor` of 1.
double shareWithin(const std::vector<double> &ratios, double factor) {
  auto isClose = [&](double ratio) { return ratio <= factor && ratio * factor >= 1; };
  return double(std::ranges::count_if(ratios, isClose)) / double(ratios.size());
}

// The estimate looks at one or two shards, so it is no bound: an edge shard may be cut up far more.
TEST(MoveCost, IsUsuallyCloseToTheExpandedTransfers) {
  std::vector<double> loads, ends;
  for (int seed = 0; seed < seeds; ++seed) {
    Case c = regridding(seed);
    MoveCost cost = estimate(c.move(), c.target);
    Traffic real = trafficOf(expand(c.move(), 0, c.target).groups, c.target);
    if (real.load == 0)
      continue;
    loads.push_back(double(cost.load) / double(real.load));
    ends.push_back(double(cost.ends) / double(real.ends));
  }
  EXPECT_GE(shareWithin(loads, 1.1), 0.8);
  EXPECT_GE(shareWithin(loads, 2), 0.95);
  EXPECT_EQ(shareWithin(loads, 8), 1);
  EXPECT_GE(shareWithin(ends, 2), 0.85);
}

} // namespace
} // namespace tilec::test
