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

int64_t cyclesOfKernel(NormForm form, ScalarType type, int64_t rows, int64_t width,
                       const Target &target) {
  return timing::call(target, {.kernel = Kernel::Norm,
                               .rows = rows,
                               .width = width,
                               .form = form,
                               .reads = {{.type = type}}});
}

int64_t cyclesBySums(const Task &norm, const Target &target) {
  // Four calls and a phase, and each value's way through f32.
  constexpr int64_t cyclesForAStatistic = 3300, cyclesForAValue = 30;
  return (norm.form == NormForm::Rms ? 1 : 2) *
         (cyclesForAStatistic + cyclesForAValue * (product(norm.results[0].shape) / target.tiles));
}

/// The least cycles by the moments of equal parts of each row, and the number of those parts.
std::optional<std::pair<int64_t, int64_t>> cyclesByMoments(const Task &norm, const Target &target) {
  // Two phases and two maps. Each part is two more operands of the first.
  constexpr int64_t fixedCycles = 2200, cyclesForAPart = 120, cyclesForAValue = 2, mostParts = 16;
  // A larger value may be cut into pieces, and the loop over those would have to read it twice.
  constexpr int64_t mostValues = 4096;
  const auto &[type, shape] = norm.results[0];
  int64_t values = product(shape) / target.totalTiles();
  std::optional<std::pair<int64_t, int64_t>> best;
  for (int64_t parts = 1; parts <= std::min(mostParts, target.tiles); ++parts) {
    if (type != F16 || values > mostValues || shape[1] % (16 * parts))
      continue;
    int64_t rows = ceilDiv(shape[0], target.totalTiles() / parts);
    std::pair option(cyclesOfKernel(NormForm::Moments, type, rows, shape[1] / parts, target) +
                         fixedCycles + cyclesForAPart * parts + cyclesForAValue * values,
                     parts);
    best = std::min(best.value_or(option), option);
  }
  return best;
}

class Spreader {
public:
  Spreader(Operation *norm, Builder &builder)
      : norm(norm), task(taskOf(norm)), shape(task.results[0].shape), builder(builder) {}

  Value bySums() {
    Values centred = {norm->getOperand(0)};
    if (isCentred())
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
      if (isCentred())
        y = b.apply(Add, y, widened(b, next + 2));
      return b.convert(y, task.results[0].element);
    });
  }

  /// The statistics are found in f32, and applied in f16.
  Value byMoments(int64_t parts) {
    Value x = norm->getOperand(0);
    Value rows =
        builder.group(builder.reshape(x, {shape[0], parts, shape[1] / parts}), {{1}, {0}, {2}});
    TensorType ofParts{F32, {parts, shape[0]}};
    Values statistics;
    for (Value moments : builder.task(
             {.kind = TaskKind::Norm, .results = {ofParts, ofParts}, .form = NormForm::Moments},
             rows))
      for (int64_t part = 0; part < parts; ++part)
        statistics.push_back(builder.row(named("moments", moments), part));

    // With a tiny epsilon the scale could overflow f16, so the gain takes over a factor of it.
    double shift = task.factor < 1e-9 ? 16 : 1;
    Value gain = norm->getOperand(1);
    if (shift != 1)
      gain = builder.apply(Mul, gain, builder.number(typeOf(gain), shift));

    Values operands = {x};
    for (Value ofRow : builder.map(joinedMoments(parts, shift), statistics, {shape[0]}))
      operands.push_back(alongRows(named("scale", ofRow)));
    operands.push_back(builder.broadcast(gain, shape));
    if (isCentred())
      operands.push_back(builder.broadcast(norm->getOperand(2), shape));
    return map("apply", operands, [&](ScalarBuilder &b) {
      Id y = b.input(0, F16);
      int64_t next = 1;
      for (Opcode step : isCentred() ? std::vector{Sub, Mul, Mul, Add} : std::vector{Mul, Mul})
        y = b.apply(step, y, b.input(next++, F16));
      return y;
    });
  }

private:
  bool isCentred() const { return task.form != NormForm::Rms; }

  /// From the parts' means, then their variances: the row's mean if it is centred, and its scale.
  ScalarProgram joinedMoments(int64_t parts, double shift) const {
    ScalarBuilder b;
    auto average = [&](const auto &termOfPart) {
      Id sum = termOfPart(0);
      for (int64_t part = 1; part < parts; ++part)
        sum = b.apply(Add, sum, termOfPart(part));
      return b.apply(Mul, sum, b.number(F32, 1 / double(parts)));
    };
    Id centre = average([&](int64_t part) { return b.input(part, F32); });
    Id variance = average([&](int64_t part) {
      Id gap = isCentred() ? b.apply(Sub, b.input(part, F32), centre) : b.input(part, F32);
      return b.apply(Add, b.input(parts + part, F32), b.apply(Mul, gap, gap));
    });
    Id scale = b.apply(Rsqrt, b.apply(Add, variance, b.number(F32, task.factor)));
    scale = b.convert(shift == 1 ? scale : b.apply(Mul, scale, b.number(F32, 1 / shift)), F16);
    return isCentred() ? b.finish({b.convert(centre, F16), scale}) : b.finish({scale});
  }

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

void spreadNorms(func::FuncOp function, Precision precision) {
  Target target = targetOf(function->getParentOfType<ModuleOp>());
  bool mayRound = precision == Precision::F16 || precision == Precision::F8;
  rewrite(function, [&](Operation *op, Builder &builder) -> Values {
    if (!isa<NormOp>(op) || planEntryOf(op).pin != Pin{} || isEmpty(op->getResult(0)))
      return {};
    Task task = taskOf(op);
    if (task.form == NormForm::Moments)
      return {};
    const auto &[type, shape] = task.results[0];
    auto cyclesOn = [&](int64_t tiles) {
      return cyclesOfKernel(task.form, type, ceilDiv(shape[0], tiles), shape[1], target);
    };
    int64_t bySums = cyclesBySums(task, target);
    if (auto byMoments = cyclesByMoments(task, target);
        mayRound && byMoments && byMoments->first < std::min(bySums, cyclesOn(target.totalTiles())))
      return {Spreader(op, builder).byMoments(byMoments->second)};
    return bySums < cyclesOn(target.tiles) ? Values{Spreader(op, builder).bySums()} : Values{};
  });
  tidy(function);
}

} // namespace tilec::graph
