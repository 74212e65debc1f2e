#include "Importer.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "tilec/Support/Numbers.h"

using namespace mlir;

namespace tilec::importing {

using enum Opcode;

// It may be read as it stands, or wrapped once if negative.
void restrictSubscript(Importer &importer, Expression &e, Id subscript, int64_t rows) {
  importer.restrictInput(e, subscript, 0, rows - 1);
  std::optional<std::array<Id, 3>> choice = e.match(e.unwidened(subscript), Select);
  if (!choice)
    return;
  auto [condition, wrapped, plain] = *choice;
  Instruction test = e[e.open(condition)];
  bool wraps = test.opcode == Compare && test.immediate == Less && test.args[0] == plain &&
               e.valueOf(test.args[1]) == 0 && e.matchEitherWay(wrapped, Add, [&](Id a, Id b) {
                 return a == plain && e.valueOf(b) == double(rows);
               });
  if (wraps)
    importer.restrictInput(e, plain, -rows, rows - 1);
}

void ScalarImporter::refuse(Operation *op) const {
  if (opsImported == 0)
    fail("tilec has no such op; docs/unsupported.md lists what it reads");
  fail("'{}' in its body is not supported", op->getName().getStringRef().str());
}

Id ScalarImporter::operator[](Value value) {
  auto [entry, isNew] = ids.try_emplace(value);
  if (isNew)
    entry->second = e.leaf(importer.builder.broadcast(importer[value], e.shape));
  return entry->second;
}

Id ScalarImporter::affine(AffineExpr expr, ArrayRef<Id> dimensions, ArrayRef<Id> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return e.integer(ScalarType::I64, constant.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expr))
    return dimensions[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Id a = affine(binary.getLHS(), dimensions, symbols),
     b = affine(binary.getRHS(), dimensions, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return e.apply(Add, a, b);
  case AffineExprKind::Mul:
    return e.apply(Mul, a, b);
  case AffineExprKind::Mod:
    return e.apply(Sub, a, e.apply(Mul, roundedDivision(a, b, /*up=*/false), b));
  default:
    return roundedDivision(a, b, expr.getKind() == AffineExprKind::CeilDiv);
  }
}

/// The machine cannot stop, so only an assertion on static facts or on an input can be kept.
void ScalarImporter::importAssertion(Id holds, StringRef message) {
  if (e.valueOf(holds) == 0)
    fail("it always fails: {}", message.str());
  Instruction test = e[holds];
  std::optional<Linear> bound = test.opcode == Compare ? e.linearOf(test.args[1]) : std::nullopt;
  if (!bound || llvm::any_of(bound->steps, std::identity()) || test.immediate >= Unordered ||
      test.immediate == (Less | Greater))
    return;
  int64_t strict = !(test.immediate & Equal);
  importer.restrictInput(e, test.args[0],
                         test.immediate & Less ? INT64_MIN : bound->offset + strict,
                         test.immediate & Greater ? INT64_MAX : bound->offset - strict);
}

std::vector<Id> ScalarImporter::importControl(Operation *op) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    if (!globalsAccessedBy(branch, /*onlyWritten=*/true).empty())
      fail("its body stores to a global");
    if (branch.getNumResults() == 0)
      return {};
    Id condition = (*this)[branch.getCondition()];
    std::vector<Id> results = importBlock(*branch.thenBlock(), {}),
                    others = importBlock(*branch.elseBlock(), {});
    for (auto [result, other] : llvm::zip(results, others))
      result = e.select(condition, result, other);
    return results;
  }
  std::vector<Id> args;
  llvm::transform(op->getOperands(), std::back_inserter(args),
                  [&](Value value) { return (*this)[value]; });
  llvm::SaveAndRestore nested(depth, depth + 1);
  if (auto call = dyn_cast<func::CallOp>(op)) {
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr());
    if (!callee || !callee.getBody().hasOneBlock() || depth > 64)
      fail("the function '{}' has no body, has branches, or recurses", call.getCallee().str());
    return importBlock(callee.front(), args);
  }

  auto loop = cast<scf::ForOp>(op);
  std::optional<double> first = e.valueOf(args[0]), end = e.valueOf(args[1]),
                        step = e.valueOf(args[2]);
  if (!first || !end || !step || *step < 1)
    fail("a loop in its body needs constant bounds");
  if (loop->hasAttr("unsignedCmp"))
    for (std::optional<double> *bound : {&first, &end})
      *bound = double(encodeInteger(e.typeOf(args[0]), int64_t(**bound)));
  std::vector<Id> carried(args.begin() + 3, args.end());
  for (auto i = int64_t(*first); i < int64_t(*end); i += int64_t(*step)) {
    carried.insert(carried.begin(), e.integer(e.typeOf(args[0]), i));
    carried = importBlock(*loop.getBody(), carried);
  }
  return carried;
}

std::vector<Id> ScalarImporter::importOp(Operation *op) {
  if (isa<scf::IfOp, scf::ForOp, func::CallOp>(op))
    return importControl(op);
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return {position(index.getDim())};
  if (Attribute value; matchPattern(op, m_Constant(&value)) && isa<IntegerAttr, FloatAttr>(value))
    return {e.leaf(importer.builder.broadcast(
        importer.importConstant(value, op->getResult(0).getType()), e.shape))};
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    Shape shape = shapeOf(importer[dim.getSource()]);
    std::optional<double> axis = e.valueOf((*this)[dim.getIndex()]);
    if (!axis || *axis < 0 || *axis >= double(shape.size()))
      fail("its axis is not a constant below the rank");
    return {e.integer(ScalarType::I64, shape[size_t(*axis)])};
  }

  auto lookup = dyn_cast<tensor::ExtractOp>(op);
  StringRef dialect = op->getName().getDialectNamespace();
  if (!lookup &&
      !isa<cf::AssertOp, affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op) &&
      !llvm::is_contained({"arith", "math", "index"}, dialect))
    refuse(op);
  std::vector<Id> args;
  for (Value operand : op->getOperands().drop_front(lookup ? 1 : 0))
    args.push_back((*this)[operand]);

  if (lookup) {
    Value table = importer[lookup.getTensor()];
    // A value that is used further may be masked wherever its index is out of range.
    if (llvm::all_of(op->getUsers(), llvm::IsaPred<linalg::YieldOp>) &&
        isa<linalg::LinalgOp>(op->getParentOp()))
      for (auto [subscript, rows] : llvm::zip(args, shapeOf(table)))
        restrictSubscript(importer, e, subscript, rows);
    return {extract(importer.builder, e, table, args)};
  }
  if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    if (!isa<scf::IfOp>(op->getParentOp()))
      importAssertion(args[0], assertion.getMsg());
    return {};
  }
  if (dialect == "affine") {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    Id result = -1;
    for (AffineExpr expr : map.getResults()) {
      Id next = affine(expr, args, ArrayRef(args).drop_front(map.getNumDims()));
      result = result < 0 ? next : e.apply(isa<affine::AffineMinOp>(op) ? Min : Max, result, next);
    }
    return {result};
  }
  if (op->getNumResults() == 2)
    return importPair(op, args);
  if (std::optional<Id> result = importArithmetic(op, args))
    return {*result};
  refuse(op);
}

std::vector<Id> ScalarImporter::importPair(Operation *op, const std::vector<Id> &args) {
  // By name, since MLIR 21 lacks it.
  if (op->getName().getStringRef() == "math.sincos")
    return {e.apply(Sin, args[0]), e.apply(Cos, args[0])};
  if (isa<arith::AddUIExtendedOp>(op)) {
    Id sum = e.apply(Add, args[0], args[1]);
    return {sum, e.compare(Less | AsUnsigned, sum, args[0])};
  }
  ScalarType type = e.typeOf(args[0]), wide = ScalarType::I64;
  if (!isa<arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op) || type == wide ||
      type == ScalarType::I1)
    fail("'{}' on {} is not supported", op->getName().getStringRef().str(), nameOf(type));
  Opcode widen = isa<arith::MulSIExtendedOp>(op) ? Convert : ConvertU;
  Id whole = e.apply(Mul, e.convert(args[0], wide, widen), e.convert(args[1], wide, widen));
  return {e.convert(whole, type),
          e.convert(e.apply(ShrU, whole, e.integer(wide, 8 * tilec::sizeOf(type))), type)};
}

std::vector<Id> ScalarImporter::importBlock(Block &block, ArrayRef<Id> arguments) {
  if ((opsImported += std::ssize(block.getOperations())) > 30'000)
    fail("with loops unrolled, its body has more than 30,000 ops");
  for (auto [argument, id] : llvm::zip(block.getArguments(), arguments))
    ids[argument] = id;
  for (Operation &op : block.without_terminator())
    for (auto [result, id] : llvm::zip(op.getResults(), importOp(&op)))
      ids[result] = id;
  std::vector<Id> yielded;
  for (Value value : block.getTerminator()->getOperands())
    yielded.push_back((*this)[value]);
  return yielded;
}

} // namespace tilec::importing
