#ifndef TILEC_PACKAGE_PROGRAM_H
#define TILEC_PACKAGE_PROGRAM_H

#include "tilec/Target/Call.h"
#include "tilec/Target/Target.h"
#include "tilec/Target/Transfer.h"

#include <optional>
#include <variant>

/// The program that tiles run. The compiler builds it on buffers; linking (Schedule/Link.h) turns
/// each buffer and offset into an address, and that form is what a package holds.
namespace tilec {

/// The same call on several tiles. A tile runs a step's calls in the order of the list.
struct TileCall {
  /// Ascending, and numbered straight through the chips.
  std::vector<int32_t> tiles;
  Call call;
  /// An index into `Program::operations`, or -1.
  int32_t origin = -1;
};

struct ComputeStep {
  std::vector<TileCall> calls;
};

struct ExchangeStep {
  std::vector<TransferGroup> groups;

  /// Goes by the first transfer, since all have a start or none has. An empty phase needs none.
  bool hasTimetable() const;
};

/// A strided block of a port's tensor. All in elements: of the row-major tensor on one side, and
/// of the run on the other.
struct HostBlock {
  int64_t tensorOffset = 0, runOffset = 0;
  Shape counts, tensorStrides, runStrides;
};

struct HostRun {
  int32_t tile = 0;
  int64_t address = 0, bytes = 0;
  /// For a port. The host sends zeros where no block lies.
  std::vector<HostBlock> blocks;
  /// For a stream: where the bytes start in the section.
  int64_t sectionOffset = 0;
};

/// The runs of one port, spill or streamed section. A port may have several groups, or none.
struct HostGroup {
  int32_t origin = -1;
  int32_t buffer = -1;
  /// An index into the inputs, the outputs or the sections, by the step's purpose. A load or a
  /// store counts straight through the inputs, the outputs and `Executable::spills`.
  int32_t subject = 0;
  /// The type on the tiles. The host converts to or from the port's.
  ScalarType type = ScalarType::I8;
  /// What each enclosing repeat adds to a stream's `sectionOffset`, or to the `tensorOffset`s of a
  /// load or a store.
  Shape sectionAdvance;
  std::vector<HostRun> runs;
};

enum class Purpose : uint8_t { Input, Output, Stream, Load, Store };
std::span<const std::string_view> enumNames(Purpose);

constexpr bool isPort(Purpose purpose) { return purpose <= Purpose::Output; }
constexpr bool readsTiles(Purpose purpose) {
  return purpose == Purpose::Output || purpose == Purpose::Store;
}

struct HostStep {
  Purpose purpose = Purpose::Input;
  std::vector<HostGroup> groups;
};

struct RepeatStep {
  /// On the first iteration of the repeats around it.
  int64_t count = 1;
  /// Empty, or what each of those adds to the count, outermost first.
  Shape advance = {};
};
struct EndStep {};

using Step = std::variant<ComputeStep, ExchangeStep, HostStep, RepeatStep, EndStep>;

struct Port {
  std::string name;
  /// As the model declares it.
  ScalarType type = ScalarType::F32;
  Shape shape;
  /// The axes that were `?` and follow the program's size, which `--pad` pads or trims.
  Shape dynamicAxes;
  /// Empty, or the least and greatest value that an integer input may hold.
  Shape range;
};

/// Memory at one address on every tile that uses it.
struct Buffer {
  std::string name;
  int32_t origin = -1;
  int64_t bytes = 0;
  /// The tiles that hold something in it.
  int64_t tiles = 0;
  /// An index into `Executable::residents` if this is a name for one, else -1. A program has at
  /// most one name for each resident that is state.
  int32_t resident = -1;
  /// Set by allocation, for a transient buffer. It is live over steps [firstStep, lastStep].
  int64_t address = -1;
  int32_t firstStep = 0, lastStep = 0;
};

/// One axis of an operation's grid.
struct GridAxis {
  std::string name;
  int64_t extent = 1, parts = 1, block = 1, chunks = 1;
};

struct RejectedPlan {
  std::string grid, reason;
  /// The planner's estimate for one iteration, as `OperationInfo::estimatedCycles` is.
  int64_t cycles = 0;
  /// The entry of a plan file that would choose it, as JSON.
  std::string pin;
};

/// What a report says about one operation of the model.
struct OperationInfo {
  std::string name, kind;
  /// "file:line:column"
  std::string location;
  std::string shapes, precision;
  std::vector<GridAxis> grid;
  std::vector<RejectedPlan> rejected;
  /// Without padding, over all its iterations.
  int64_t multiplyAdds = 0;
  /// The planner's estimate for one iteration of the chosen plan, or 0.
  int64_t estimatedCycles = 0;
};

struct Program {
  /// The value of `--dynamic` that this program serves, or 0.
  int64_t size = 0;
  std::vector<Port> inputs, outputs;
  /// The first is the input step and the last the output step.
  std::vector<Step> steps;
  std::vector<Buffer> buffers;
  std::vector<OperationInfo> operations;
  /// The function that it was compiled from.
  std::string entry = "main";
};

/// Weights or state, loaded once: piece i is `bytes` bytes of the section, from offsets[i], at
/// addresses[i] on tiles[i]. A tile has at most one piece.
struct Resident {
  std::string name;
  /// Only state may have -1: it starts as zeros, and its `offsets` are not used.
  int32_t section = 0;
  int64_t bytes = 0;
  /// Whether kernels read it in place, so that all pieces need one address.
  bool pinned = false;
  std::vector<int32_t> tiles;
  Shape offsets;
  /// Set by allocation.
  Shape addresses;
  /// Whether calls and transfers may write it. It is then pinned, and keeps its bytes from one run
  /// to the next, of any program.
  bool isState = false;
};

/// Where the values of one mutable global lie. Each lies on one tile.
struct StateTensor {
  /// Its name, type and shape, as the model declares them.
  Port port;
  /// Several tensors may share one, as the caches of stacked layers do. -1 if it has no elements.
  int32_t resident = -1;
  /// The type on the tiles.
  ScalarType type = ScalarType::F32;
  /// An address here is an offset into the resident's piece on that tile, even after linking. A run
  /// may span bytes of other tensors: only those that its blocks name are this one's.
  std::vector<HostRun> runs;
  /// If not -1, the spill in which it lies instead. It then has one run, whose tile means nothing
  /// and whose address is an offset into the spill.
  int32_t spill = -1;
};

/// An array in the host's memory, for a value that the chips cannot hold.
struct Spill {
  std::string name;
  ScalarType type = ScalarType::F32;
  int64_t elements = 0;
  /// Whether it keeps its values from one run to the next. It then starts as this section, or as
  /// zeros. Any other spill starts each run as garbage.
  bool isState = false;
  int32_t section = -1;
};

/// A stretch of weight data in the package.
struct Section {
  std::string name;
  int64_t bytes = 0;
};

/// All of a package but its weight data.
struct Executable {
  Target target;
  /// False under `--no-weights`: sections have sizes, and no bytes.
  bool hasWeights = true;
  std::vector<Section> sections;
  std::vector<Resident> residents;
  /// Those of one entry lie together, largest first.
  std::vector<Program> programs;
  std::vector<StateTensor> state;
  std::vector<Spill> spills = {};
};

} // namespace tilec

#endif // TILEC_PACKAGE_PROGRAM_H
