#ifndef TILEC_PLANNER_STRATEGY_H
#define TILEC_PLANNER_STRATEGY_H

// What is decided about a whole model before any operation is laid out.

#include <cstdint>
#include <string>

namespace tilec {

/// How a model uses the chips. It needs replicas × stages × parts of them, and the rest stay idle.
struct Mesh {
  /// Copies of the model, each of which takes its share of the batch.
  int64_t replicas = 1;
  /// Stretches of layers, each with chips of its own. With one microbatch they take turns.
  int64_t stages = 1;
  /// The chips over which each operation may spread.
  int64_t parts = 1;
  /// The pieces of a replica's batch, which go through the model one after another.
  int64_t microbatches = 1;

  int64_t chips() const { return replicas * stages * parts; }
  bool isPipeline() const { return stages > 1 && microbatches > 1; }
  bool operator==(const Mesh &) const = default;
};

/// Such as "2 replicas × 2 pipeline stages, 4 microbatches, 1 chip idle".
std::string describe(const Mesh &mesh, int64_t chips);

/// How a model is made to fit. Bytes are those of all tiles, and 0 turns the measure off.
struct Economy {
  /// Operations on larger values run in loops over pieces.
  int64_t pieceBytes = 0;
  /// Values go to the host until at most this much is live.
  int64_t liveBytes = 0;
  /// So many layers get a loop of their own, whose weights are the last to be streamed.
  int64_t residentLayers = 0;

  bool operator==(const Economy &) const = default;
};

} // namespace tilec

#endif // TILEC_PLANNER_STRATEGY_H
