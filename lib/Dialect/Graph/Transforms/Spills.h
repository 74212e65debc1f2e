#ifndef TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_SPILLS_H
#define TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_SPILLS_H

// Spilling has three steps: choosing the values that lie on the host, finding each a place there,
// and writing the loads and stores.

#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/State.h"

namespace tilec::graph {

/// Values that are no views, and that lie on the host. A slice of one does too.
struct HostValues : llvm::DenseSet<Value> {
  bool holds(Value base) const {
    auto slice = base.getDefiningOp<SliceOp>();
    return slice ? holds(termOf(slice.getSource()).base) : contains(base);
  }
};

/// Adds to `spilled`, largest first, until no more than `liveBytes` are live at once on the tiles,
/// or only what an op is working on.
void chooseSpills(mlir::func::FuncOp function, int64_t liveBytes, HostValues &spilled);

/// Where a tensor lies on the host, in the terms of `graph.load`.
struct HostPlace {
  int64_t array = 0;
  IndexMap view;
  Shape advance = {};
  /// A value that lies there first, and must have been read before anything is written.
  Value occupant = {};

  /// The place of a view of the tensor.
  std::optional<HostPlace> through(const IndexMap &outer) const;
  /// The place of the row that an iteration of `repeat` takes, if the rows are evenly spaced.
  std::optional<HostPlace> rowFor(RepeatOp repeat) const;
};

/// A row-major tensor, from the element `first` on.
HostPlace rowMajorPlace(int64_t array, const Shape &shape, int64_t first = 0);

/// Gives each value on the host a place. Where it can, that is the place to which the value would
/// be copied next: its part of a larger value, of an output, or of what a repeat carries.
class HostPlaces {
public:
  /// `spills` are those of the module, to which the function's own are added.
  HostPlaces(mlir::func::FuncOp function, HostValues spilled, std::vector<SpillInfo> spills);

  /// Nothing for a slice that the host cannot step through.
  std::optional<HostPlace> placeOf(Value base) const;

  HostValues spilled;
  std::vector<SpillInfo> spills;
  /// Operands that must be written to a place, just before their op.
  llvm::MapVector<mlir::OpOperand *, HostPlace> stores;
  /// Operands that already lie where their op needs them.
  llvm::DenseSet<mlir::OpOperand *> inPlace;

private:
  std::optional<HostPlace> placeOfState(llvm::ArrayRef<mlir::Attribute> names,
                                        const Shape &shape) const;
  void placeArguments();
  void placeResults();
  void place(mlir::Block &block);
  using Destinations = llvm::SmallVector<std::pair<mlir::OpOperand *, HostPlace>, 1>;
  /// Returns where the body must leave what it yields.
  Destinations place(RepeatOp repeat);
  void offer(mlir::OpOperand &operand, const HostPlace &destination);
  bool claim(Value base, HostPlace place);

  mlir::func::FuncOp function;
  int64_t inputs = 0, ports = 0;
  llvm::DenseMap<Value, HostPlace> places;
};

} // namespace tilec::graph

#endif // TILEC_LIB_DIALECT_GRAPH_TRANSFORMS_SPILLS_H
