#include "tilec/Conversion/Lowerings.h"
#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Layout/Spread.h"
#include "tilec/Package/Package.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"

#include <cstring>

using namespace mlir;

namespace tilec {

namespace {

/// A pinned section is [shard][layer], and a spread one [piece][layer][chunk].
void writeLayer(const WeightImage &weight, int64_t layer, const Tensor &tensor,
                const Target &target, std::span<std::byte> section) {
  Layout layout = weight.layout, whole = Layout::whole(tensor.type, tensor.shape);
  layout.serial = false;
  IndexMap identity = IndexMap::identity(tensor.shape);
  Move move{whole, identity, layout, {}, /*fromHost=*/true};
  int64_t layers = std::ssize(weight.layers), bytes = layout.bytes();
  if (weight.isInPlace())
    return parallelFor(layout.shardCount(), [&](int64_t number) {
      writeShard(move, layout.shard(number), tensor.data.get(), weight.fill,
                 section.subspan((number * layers + layer) * weight.pinnedStride(), bytes));
    });

  Spread pieces = spread(layout, weight.perChip, target);
  int64_t chunks = layout.chunks(), chunkBytes = bytes / chunks, size = pieces.pieceBytes;
  parallelFor(std::ssize(pieces.slots), [&](int64_t number) {
    const Spread::Slot &slot = pieces.slots[number];
    std::vector<std::byte> shard(bytes);
    writeShard(move, layout.shard(slot.shard), tensor.data.get(), weight.fill, shard);
    for (int64_t done = 0, length = 0; done < chunkBytes; done += length) {
      int64_t piece = (slot.start + done) / size, offset = (slot.start + done) % size;
      length = std::min(size - offset, chunkBytes - done);
      for (int64_t chunk = 0; chunk < chunks; ++chunk)
        std::memcpy(&section[((piece * layers + layer) * chunks + chunk) * size + offset],
                    &shard[chunk * chunkBytes + done], length);
    }
  });
}

} // namespace

void emitPackage(const std::string &path, const exchange::Image &image, ModuleOp module,
                 const WeightStore *weights) {
  SymbolTable symbols(module);
  Progress progress("writing weights", std::ssize(image.weights));
  writePackage(path, image.executable, [&](size_t section, std::span<std::byte> bytes) {
    const WeightImage &weight = image.weights[section];
    for (auto [layer, name] : llvm::enumerate(weight.layers)) {
      auto expression = symbols.lookup<graph::ExpressionOp>(name);
      if (!expression || elementOf(expression.getValue()) != weight.layout.type ||
          !weight.view.fits(shapeOf(expression.getValue())))
        fail("there is no constant expression '{}' that suits '{}'", name, weight.name);
      Tensor value = graph::Interpreter{weights}.run(expression.getValue())[0];
      writeLayer(weight, int64_t(layer), materialize({value, weight.view, weight.fill}),
                 image.plannedFor, bytes);
    }
    progress.advance();
  });
}

} // namespace tilec
