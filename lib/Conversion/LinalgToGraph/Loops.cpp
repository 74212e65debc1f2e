// An `scf.for` becomes a repeat, whose number of the iteration is a value like any other. It is
// written out instead if that number decides a size, or if its results are constants.

#include "Importer.h"

#include "tilec/Support/Limits.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Support/Text.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tilec::importing {

std::optional<Values> Importer::importAsRepeat(scf::ForOp loop, int64_t first, int64_t step,
                                               int64_t count) {
  llvm::SetVector<Operation *> written = globalsAccessedBy(loop, /*onlyWritten=*/true);
  Values initial = (*this)[loop.getInitArgs()];
  for (Operation *global : written)
    initial.push_back(state[global]);
  auto takeState = [&](Values &values) {
    for (Operation *global : llvm::reverse(written))
      state[global] = values.pop_back_val();
  };

  Value numbers = builder.iota({count}, 0);
  size_t refusedBefore = refusals.size();
  llvm::SaveAndRestore nested(iterations, iterations * count);
  auto importBody = [&](Values carried) {
    Values arguments = carried;
    takeState(arguments);
    Expression e({});
    constexpr ScalarType i64 = ScalarType::I64;
    Id index = e.apply(Opcode::Mul, e.leaf(builder.sliceOf(numbers)), e.integer(i64, step));
    index = e.convert(e.apply(Opcode::Add, index, e.integer(i64, first)),
                      machineTypeOf(loop.getInductionVar().getType()));
    arguments.insert(arguments.begin(), e.materialize(builder, index));
    Values next = importBlock(*loop.getBody(), arguments);
    for (Operation *global : written)
      next.push_back(state[global]);
    if (refusals.size() == refusedBefore &&
        ValueRange(next).getTypes() != ValueRange(carried).getTypes())
      refusals.emplace_back(loop.getLoc(), "this loop carries a value whose shape changes");
    if (refusals.size() > refusedBefore)
      throw AlreadyRefused();
    return next;
  };

  int64_t opsBefore = opsImported;
  auto canUnroll = [&] { return opsBefore + count * (opsImported - opsBefore) <= mostOps; };
  DenseMap<Operation *, Value> stateBefore = state;
  try {
    graph::RepeatOp repeat = builder.repeat(count, initial, importBody);
    if (!canUnroll() || !llvm::all_of(graph::valuesReadBy(repeat), graph::looksConstant)) {
      keptLoop = true;
      Values results = repeat.getResults();
      takeState(results);
      return results;
    }
  } catch (const AlreadyRefused &) {
    state = stateBefore;
    if (!canUnroll())
      throw;
    refusals.truncate(refusedBefore);
  }
  state = std::move(stateBefore);
  opsImported = opsBefore;
  return std::nullopt;
}

Values Importer::importFor(scf::ForOp loop) {
  ScalarType type = machineTypeOf(loop.getInductionVar().getType());
  auto boundOf = [&](Value bound) -> __int128 {
    int64_t value = sizeOf(bound);
    return loop->hasAttr("unsignedCmp") ? __int128{encodeInteger(type, value)} : value;
  };
  __int128 first = boundOf(loop.getLowerBound()), step = boundOf(loop.getStep());
  if (step < 1)
    fail("its step is {}", int64_t(step));
  __int128 trips = std::max<__int128>(0, (boundOf(loop.getUpperBound()) - first + step - 1) / step);
  if (trips * iterations > limits::executedSteps)
    fail("it runs {} times, and a program may execute at most {} steps",
         withCommas(int64_t(std::min<__int128>(trips * iterations, INT64_MAX))),
         withCommas(limits::executedSteps));

  auto count = int64_t(trips);
  if (count > 1 && !options.unrollsLoops)
    if (std::optional<Values> results = importAsRepeat(loop, int64_t(first), int64_t(step), count))
      return *results;
  Values carried = (*this)[loop.getInitArgs()];
  for (size_t refusedBefore = refusals.size(); count-- > 0 && refusals.size() == refusedBefore;
       first += step) {
    carried.insert(carried.begin(), builder.splat({type, {}}, encodeInteger(type, int64_t(first))));
    carried = importBlock(*loop.getBody(), carried);
  }
  return carried;
}

} // namespace tilec::importing
