#ifndef TILEC_LIB_CONVERSION_LINALGTOGRAPH_IMPORTER_H
#define TILEC_LIB_CONVERSION_LINALGTOGRAPH_IMPORTER_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tilec/Conversion/LinalgToGraph.h"
#include "tilec/Dialect/Graph/Expression.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilec::importing {

using graph::Builder;
using graph::Expression;
using graph::Values;
using mlir::Operation;
using mlir::Value;
using Id = Expression::Id;

using Refusals = llvm::SmallVector<std::pair<mlir::Location, std::string>>;

/// Walks a function as an interpreter would, but with graph values for data. Every value gets a
/// static shape and scalars fold as they are met, which is all that dynamic sizes need. A scalar is
/// a tensor of rank 0.
class Importer {
public:
  Importer(mlir::OpBuilder &ops, std::vector<Port> &inputs, const ImportOptions &options,
           int64_t &elided)
      : builder(ops, ops.getUnknownLoc()), inputs(inputs), options(options), elided(elided) {}

  /// Returns the operands of the block's terminator.
  Values importBlock(mlir::Block &block, llvm::ArrayRef<Value> arguments);

  /// The graph value of a value of the model.
  Value operator[](Value value) const;
  Values operator[](mlir::ValueRange values) const;
  /// The elements of a graph value, if they are known while compiling.
  std::optional<Shape> integersOf(Value value) const;
  /// A size, which must be known.
  int64_t sizeOf(mlir::OpFoldResult size) const;
  Shape sizesOf(llvm::ArrayRef<mlir::OpFoldResult> sizes) const;
  /// The type with its `?`s replaced, in order.
  TensorType resolve(mlir::Type type, mlir::ValueRange dynamicSizes) const;

  Value importConstant(mlir::Attribute value, mlir::Type type);
  /// The value with which a global starts.
  Value importGlobal(mlir::ml_program::GlobalOp global);
  /// If `id` is all of an input, makes the simulator refuse values outside [low, high].
  void restrictInput(Expression &e, Id id, int64_t low, int64_t high);

  Builder builder;
  /// The present value of each mutable global.
  llvm::DenseMap<Operation *, Value> state;
  /// Whether some loop was not written out.
  bool keptLoop = false;
  /// Where, and why, for each op that cannot be compiled.
  Refusals refusals;

private:
  Values importOp(Operation *op);
  Values importControl(Operation *op);
  Values importFor(mlir::scf::ForOp loop);
  /// Nothing, if the loop must be written out.
  std::optional<Values> importAsRepeat(mlir::scf::ForOp loop, int64_t first, int64_t step,
                                       int64_t count);
  Values importIf(mlir::scf::IfOp branch);
  Values importForall(mlir::scf::ForallOp op);
  void importStore(mlir::ml_program::GlobalStoreOp store);
  mlir::ml_program::GlobalOp globalOf(Operation *access);

  std::vector<Port> &inputs;
  const ImportOptions &options;
  /// How many constants without data have been given a name.
  int64_t &elided;
  llvm::DenseMap<Value, Value> values;
  mlir::SymbolTableCollection symbols;
  int64_t depth = 0, opsImported = 0;
  /// How often the op at hand runs.
  int64_t iterations = 1;
};

/// Loops and calls can multiply a short file many times over.
constexpr int64_t mostOps = 500'000;

/// The mutable globals that an op, or a function that it calls, reads or writes.
llvm::SetVector<Operation *> globalsAccessedBy(Operation *op, bool onlyWritten);

/// Thrown for an op whose operand was refused: it adds nothing to say so again.
struct AlreadyRefused {};

/// The machine's type for an element: f64 is narrowed.
ScalarType machineTypeOf(mlir::Type type);
/// Throws if a tensor is past the limits. One inside the model may be far larger than a port, since
/// it need never be stored: attention's scores are not.
void checkShape(const Shape &shape, int64_t mostElements = int64_t{1} << 52);

/// Each axis as a group of its own, for `Builder::group`.
std::vector<Shape> singly(const Shape &axes);

/// Translates scalar ops into an expression.
class ScalarImporter {
public:
  ScalarImporter(Importer &importer, Expression &e) : importer(importer), e(e) {}

  /// Returns what the block yields.
  std::vector<Id> importBlock(mlir::Block &block, llvm::ArrayRef<Id> arguments);
  std::vector<Id> importOp(Operation *op);
  Id operator[](Value value);
  Id position(size_t axis) { return e.leaf(importer.builder.iota(e.shape, axis)); }
  Id affine(mlir::AffineExpr expr, llvm::ArrayRef<Id> dimensions, llvm::ArrayRef<Id> symbols);

private:
  std::vector<Id> importControl(Operation *op);
  std::optional<Id> importArithmetic(Operation *op, const std::vector<Id> &args);
  std::vector<Id> importPair(Operation *op, const std::vector<Id> &args);
  [[noreturn]] void refuse(Operation *op) const;
  Id compare(unsigned outcomes, Id a, Id b);
  Id roundedDivision(Id a, Id b, bool up);
  void importAssertion(Id holds, llvm::StringRef message);

  Importer &importer;
  Expression &e;
  llvm::DenseMap<Value, Id> ids;
  int64_t depth = 0, opsImported = 0;
};

// ExactArithmetic.cpp: what the machine has no one instruction for.
Id fusedMultiplyAdd(Expression &e, Id a, Id b, Id addend);
Id narrowWithRounding(Expression &e, Id x, ScalarType type, mlir::arith::RoundingMode mode);
Id integerPower(Expression &e, Id x, Id exponent);

/// The element of a graph value at these subscripts: a view if they are affine, else a gather.
Id extract(Builder &builder, Expression &e, Value tensor, llvm::ArrayRef<Id> subscripts);
/// `target` with each point's update combined into the element at its subscripts, in order.
Value scatter(Builder &builder, Expression &e, Value target, llvm::ArrayRef<Id> subscripts,
              Id update, const ScalarProgram &combine);
/// Makes the simulator refuse an input that, as a subscript, would reach outside `extent` elements.
void restrictSubscript(Importer &importer, Expression &e, Id subscript, int64_t extent);
/// The scatter program that overwrites.
ScalarProgram overwrite(ScalarType type);

/// Folds `updated`, the next values of the placeholders `running`, along the axes `reduced`. The
/// initial values and the results have the axes `kept`.
Values reduce(Builder &builder, Expression &e, llvm::ArrayRef<Id> running,
              llvm::ArrayRef<Id> updated, llvm::ArrayRef<Value> initial, const Shape &reduced,
              const Shape &kept, const Target &target);

/// A bound on |a × b|, if both are integers whose making shows that the matrix unit can take them.
std::optional<int64_t> largestIntegerProduct(Expression &e, Id a, Id b);
/// [B,R,K] × [B,C,K] of such integers, exactly. B is optional.
Value multiplyIntegers(Builder &builder, Value left, Value right, int64_t largestProduct);

/// Whether one element goes before another, given the fields of each. It must order any two.
using Precedes = llvm::function_ref<Id(Expression &, llvm::ArrayRef<Id>, llvm::ArrayRef<Id>)>;
/// Sorts each row of the matrices `fields` alike, and gives the first `wanted` columns.
Values sortRows(Builder &builder, llvm::ArrayRef<Value> fields, Precedes precedes, int64_t wanted,
                int64_t tiles);

Values importLinalg(Importer &importer, mlir::linalg::LinalgOp op);
/// Each returns nothing for an op that it does not know.
Values importTensorOp(Importer &importer, Operation *op);
Values importTMTensorOp(Importer &importer, Operation *op);

/// Runs upstream's conversions on TOSA, and on the linalg ops that are not one loop nest.
void lowerWithUpstream(mlir::ModuleOp module);
/// The entry's ports, with `--shape` applied: once for each size if a `?` remains, and else once.
/// A `--shape` that names an input of another of `entries` only is passed over.
std::vector<Interface> resolveInputs(mlir::func::FuncOp entry, const ImportOptions &options,
                                     const std::set<int64_t, std::greater<>> &sizes,
                                     llvm::ArrayRef<mlir::func::FuncOp> entries);

} // namespace tilec::importing

#endif // TILEC_LIB_CONVERSION_LINALGTOGRAPH_IMPORTER_H
