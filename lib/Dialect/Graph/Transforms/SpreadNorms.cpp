#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Target/Timing.h"
#include "tilec/Task/ScalarBuilder.h"

using namespace mlir;

namespace tilec::graph {
namespace {

using enum Opcode;
using enum ScalarType;
using Id = ScalarBuilder::Id;

/// What each statistic costs when it is spread: four calls and a phase more, and each value's way
/// through f32.
constexpr int64_t cyclesForAStatistic = 3300, cyclesForAValue = 30;

bool isWorthSpreading(const Task &norm, const Target &target) {
  const auto &[type, shape] = norm.results[0];
  int64_t kernel = timing::call(target, {.kernel = Kernel::Norm,
                                         .rows = ceilDiv(shape[0], target.tiles),
                                         .width = shape[1],
                                         .form = norm.form,
                                         .reads = {{.type = type}}});
  int64_t statistics = norm.form == NormForm::Rms ? 1 : 2;
  return kernel >
         statistics * (cyclesForAStatistic + cyclesForAValue * (product(shape) / target.tiles));
}

class Spreader {
public:
  Spreader(Operation *norm, Builder &builder)
      : norm(norm), task(taskOf(norm)), shape(task.results[0].shape), builder(builder) {}

  Value run() {
    Values centred = {norm->getOperand(0)};
    if (task.form != NormForm::Rms)
      centred.push_back(alongRows(sumOfRows(
          map("widen", centred, [&](ScalarBuilder &b) { return deviation(b, 1); }), "sum")));
    Value squares = map("square", centred, [&](ScalarBuilder &b) {
      Id x = deviation(b, centred.size());
      return b.apply(Mul, x, x);
    });
    if (centred.size() == 1)
      squares = joinWithProducer(squares, centred[0]);
    Value scale = map("scale", sumOfRows(squares, "squares"), [&](ScalarBuilder &b) {
      return b.apply(Rsqrt, b.apply(Add, mean(b, b.input(0, F32)), b.number(F32, task.factor)));
    });

    Values operands = centred;
    operands.push_back(alongRows(scale));
    for (Value row : norm->getOperands().drop_front())
      operands.push_back(builder.broadcast(row, shape));
    return map("apply", operands, [&](ScalarBuilder &b) {
      size_t next = centred.size();
      Id y = b.apply(Mul, deviation(b, next), b.input(next, F32));
      y = b.apply(Mul, y, widened(b, next + 1));
      if (task.form != NormForm::Rms)
        y = b.apply(Add, y, widened(b, next + 2));
      return b.convert(y, task.results[0].element);
    });
  }

private:
  Id widened(ScalarBuilder &b, size_t operand) const {
    return b.convert(b.input(operand, task.results[0].element), F32);
  }
  Id mean(ScalarBuilder &b, Id sum) const {
    return b.apply(Div, sum, b.number(F32, double(shape[1])));
  }
  /// The first operand, less the mean if a second has the sum.
  Id deviation(ScalarBuilder &b, size_t operands) const {
    return operands == 1 ? widened(b, 0) : b.apply(Sub, widened(b, 0), mean(b, b.input(1, F32)));
  }

  Value map(StringRef role, ArrayRef<Value> operands, function_ref<Id(ScalarBuilder &)> body) {
    ScalarBuilder b;
    return named(role, builder.map(b.finish({body(b)}), operands, shapeOf(operands[0]))[0]);
  }
  /// If a map gives x, it can give the squares in the same call. Updates `x`.
  Value joinWithProducer(Value squares, Value &x) {
    auto producer = x.getDefiningOp<MapOp>(), square = squares.getDefiningOp<MapOp>();
    if (!producer || !square || producer.getNumResults() != 1 ||
        producer->getBlock() != norm->getBlock())
      return squares;
    ScalarBuilder b;
    std::vector<Id> inputs;
    for (auto [number, operand] : llvm::enumerate(producer.getInputs()))
      inputs.push_back(b.input(number, elementOf(operand)));
    std::vector<Id> results = b.splice(producer.getProgram().getValue(), inputs);
    results.push_back(b.splice(square.getProgram().getValue(), results)[0]);

    OpBuilder::InsertionGuard guard(builder.ops);
    builder.ops.setInsertionPoint(producer);
    Task both = taskOf(producer);
    both.program = b.finish(results);
    both.results.push_back(typeOf(squares));
    Values values = builder.task(both, Values(producer.getInputs()));
    values[0].getDefiningOp()->setDiscardableAttrs(producer->getDiscardableAttrDictionary());
    values[0].getDefiningOp()->setLoc(producer.getLoc());
    x.replaceAllUsesWith(values[0]);
    x = values[0];
    return values[1];
  }

  Value sumOfRows(Value x, StringRef role) {
    return named(role, builder.task({.kind = TaskKind::Reduce, .results = {{F32, {shape[0]}}}},
                                    builder.group(x, {{1}, {0}}))[0]);
  }
  Value alongRows(Value x) { return builder.select(x, shape, {0, -1}); }

  /// None has the norm's own name, since a plan that names the norm keeps it whole.
  Value named(StringRef role, Value value) const {
    Operation *op = termOf(value).base.getDefiningOp();
    StringRef name = nameOf(norm);
    if (op && nameOf(op).empty() && !name.empty() && isTask(op))
      setName(op, (name + "/" + role).str());
    return value;
  }

  Operation *norm;
  const Task task;
  const Shape shape;
  Builder &builder;
};

} // namespace

void spreadNorms(func::FuncOp function) {
  Target target = targetOf(function->getParentOfType<ModuleOp>());
  rewrite(function, [&](Operation *op, Builder &builder) -> Values {
    if (!isa<NormOp>(op) || planEntryOf(op).pin != Pin{} || isEmpty(op->getResult(0)) ||
        !isWorthSpreading(taskOf(op), target))
      return {};
    return {Spreader(op, builder).run()};
  });
  tidy(function);
}

} // namespace tilec::graph
