#include "Bufferisation.h"

#include "tilec/Layout/Move.h"

using namespace mlir;

namespace tilec {

namespace {

using mid::layoutOf;

constexpr int64_t beforeRun = -1, afterRun = INT64_MAX;
/// An update in place goes first. Then come copies, those in inner loops before the others, and
/// last the ops that could as well have a new buffer.
constexpr int64_t rankOfUpdate = INT64_MIN, rankOfReuse = 1;

bool isAlias(mid::RedistributeOp op, const Target &target) {
  const Layout &from = layoutOf(op.getSources()[0]), &to = layoutOf(op);
  // The rows of a stack may not be aligned as a gemm needs them.
  return op.getSources().size() == 1 && !to.serial && (to.bytes() % 32 || from.bytes() % 32 == 0) &&
         isFree({from, op.getView(0), to}, target);
}

void copyBefore(Operation *position, OpOperand &operand) {
  OpBuilder ops(position);
  Operation *copy =
      mid::CopyOp::create(ops, position->getLoc(), operand.get().getType(), operand.get());
  Operation *producer = operand.get().getDefiningOp();
  setOrigin(copy, producer ? originOf(producer) : -1);
  operand.set(copy->getResult(0));
}

/// Yields and stores happen all at once. With all their values copied first, they can take turns.
void isolateWrites(func::FuncOp function) {
  function.walk([](mid::YieldOp yield) {
    for (OpOperand &next :
         yield->getOpOperands().take_front(yield->getParentOp()->getNumOperands()))
      copyBefore(yield, next);
  });
  Operation *exit = function.front().getTerminator();
  auto stores = llvm::to_vector(function.getOps<mid::StoreOp>());
  for (auto output : llvm::to_vector(function.getOps<mid::OutputOp>())) {
    Operation *origin = output.getSource().getDefiningOp();
    while (isa<mid::RedistributeOp>(origin))
      origin = origin->getOperand(0).getDefiningOp();
    if (isa<mid::LoadOp>(origin))
      copyBefore(output, output.getSourceMutable());
  }
  for (mid::StoreOp store : stores)
    copyBefore(exit, store.getSourceMutable());
  for (mid::StoreOp store : stores)
    store->moveBefore(exit);
}

} // namespace

size_t depthOf(Operation *op) {
  auto repeat = op->getParentOfType<mid::RepeatOp>();
  return repeat ? depthOf(repeat) + 1 : 0;
}

size_t Bufferisation::add(const Layout &layout, int64_t first) {
  Layout grid = layout;
  while (std::optional<Layout> row = grid.row())
    grid = *row;
  coalescing::Tensor &tensor =
      problem.tensors.emplace_back(coalescing::Lifetime{first, first}, layout.bytes());
  tensor.grid = grids.try_emplace(grid, std::ssize(grids)).first->second;
  for (const OpenLoop &loop : loops)
    tensor.loops.push_back(loop.number);
  return problem.tensors.size() - 1;
}

size_t Bufferisation::define(Value value, int64_t first) {
  return (shown[value] = {add(layoutOf(value), first), loops.size()}).tensor;
}

void Bufferisation::use(Value value, int64_t last) {
  const Shown &own = shown.at(value);
  int64_t &end = problem.tensors[own.tensor].life.last;
  end = std::max(end, last);
  if (own.depth < loops.size())
    loops[own.depth].invariants.push_back(own.tensor);
}

void Bufferisation::copy(Value source, size_t destination) {
  use(source, now);
  problem.tensors[destination].life = {now + 1, now + 1};
  wishes.push_back({-std::ssize(loops), {shown.at(source).tensor, destination}});
  now += 2;
}

void Bufferisation::follow(mid::RedistributeOp op) {
  if (isAlias(op, target)) {
    Shown source = shown.at(op.getSources()[0]);
    shown[op] = {source.tensor, source.depth, op.getSources()[0]};
    return;
  }
  for (Value source : op.getSources())
    use(source, now + 1);
  define(op, now + 1);
}

void Bufferisation::follow(mid::ComputeOp op) {
  const Task &task = op.getSignature().task;
  // A tied operand is copied into its result first, while all the others are still to be read.
  llvm::SmallPtrSet<OpOperand *, 4> tied;
  bool isProduct = !op.getStart() && ruleFor(op.getSignature(), op.getChoice()).isProduct;
  for (OpResult result : op.getResults()) {
    size_t tensor = define(result, now + (result.getResultNumber() == 0));
    problem.tensors[tensor].isPlain = isProduct;
    if (OpOperand *operand = op.getTiedOperand(result.getResultNumber())) {
      tied.insert(operand);
      copy(operand->get(), tensor);
      wishes.back().rank = rankOfUpdate;
    }
  }
  for (OpOperand &operand : op->getOpOperands()) {
    if (tied.contains(&operand))
      continue;
    bool mayAlias = tied.empty() && !op.getStart() &&
                    aliasingOf(task, operand.getOperandNumber()) == Aliasing::May &&
                    operand.get().getType() == op.getResult(0).getType();
    use(operand.get(), now + !mayAlias);
    if (mayAlias)
      wishes.push_back(
          {rankOfReuse, {shown.at(operand.get()).tensor, shown.at(op.getResult(0)).tensor}});
  }
  for (Value result : op.getResults())
    use(result, now + 1);
}

void Bufferisation::follow(mid::SliceOp op) {
  Shown source = shown.at(op.getSource());
  // If an iteration needs only its own row, the row is dead once the iteration has used it.
  bool needsOnlyRow = source.depth + 1 == loops.size() &&
                      problem.tensors[source.tensor]
                          .rowBytes.try_emplace(loops.back().number, layoutOf(op).bytes())
                          .second;
  shown[op] = {source.tensor, source.depth + needsOnlyRow, op.getSource()};
  use(op, now);
}

void Bufferisation::follow(mid::RepeatOp op) {
  Block *body = op.getBody();
  SmallVector<size_t> results;
  for (auto [initial, argument] : llvm::zip(op.getInputs(), body->getArguments()))
    copy(initial, define(argument, now));
  for (Value result : op.getResults())
    results.push_back(define(result, now));

  int64_t number = loopCount++;
  loops.push_back({number});
  for (auto [argument, result] : llvm::zip(body->getArguments(), results)) {
    shown[argument].depth = loops.size();
    use(argument, now);
    problem.ties.emplace_back(shown[argument].tensor, result);
  }
  now += 2;
  follow(*body);
  // Rows are written first, while what is carried still has its present value.
  ValueRange yields = body->back().getOperands();
  for (auto [row, stack] : llvm::drop_begin(llvm::zip(yields, results), op.getNumOperands())) {
    problem.tensors[stack].rowBytes[number] = layoutOf(row).bytes();
    copy(row, stack);
  }
  for (size_t carried = 0; carried < op.getNumOperands(); ++carried)
    copy(yields[carried], results[carried]);

  for (size_t tensor : llvm::concat<size_t>(loops.back().invariants, results))
    problem.tensors[tensor].life.last = std::max(problem.tensors[tensor].life.last, now);
  loops.pop_back();
}

void Bufferisation::follow(Block &block) {
  for (Operation &operation : block) {
    TypeSwitch<Operation *>(&operation)
        .Case([&](mid::InputOp op) { problem.tensors[define(op, beforeRun)].isPlain = true; })
        .Case([&](mid::LoadOp op) { define(op, beforeRun); })
        .Case([&](mid::OutputOp op) { use(op.getSource(), afterRun); })
        .Case([&](mid::HostLoadOp op) { problem.tensors[define(op, now)].isPlain = true; })
        .Case([&](mid::HostStoreOp op) { use(op.getSource(), now); })
        .Case([&](mid::ConstantOp op) {
          bool isPinned = op.getResidence() == Residence::Pinned;
          problem.tensors[define(op, isPinned ? beforeRun : now)].isPlain = true;
          use(op, isPinned ? afterRun : now + 1);
        })
        .Case([&](mid::CopyOp op) { copy(op.getSource(), define(op, now)); })
        .Case([&](mid::StoreOp op) {
          copy(op.getSource(), stored[op] = add(layoutOf(op.getSource()), now));
        })
        .Case<mid::RedistributeOp, mid::ComputeOp, mid::SliceOp, mid::RepeatOp>(
            [&](auto op) { follow(op); });
    now += 2;
  }
}

void Bufferisation::followState(func::FuncOp function) {
  // State is updated in place only where every op that touches it names it in the same list.
  DenseMap<Attribute, SmallVector<Operation *, 2>> accesses;
  auto namesOf = [](Operation *op) { return op->getAttrOfType<ArrayAttr>("names"); };
  for (Operation &op : function.front())
    if (isa<mid::LoadOp, mid::StoreOp>(op))
      for (Attribute name : namesOf(&op))
        accesses[name].push_back(&op);
  auto partnerOf = [&](Operation *op) -> Operation * {
    ArrayRef<Operation *> both = accesses[namesOf(op)[0]];
    bool isPair =
        both.size() == 2 && isa<mid::LoadOp>(both[0]) && isa<mid::StoreOp>(both[1]) &&
        namesOf(both[0]) == namesOf(both[1]) &&
        llvm::all_of(namesOf(op), [&](Attribute name) { return accesses[name].size() == 2; });
    return isPair ? both[op == both[0]] : nullptr;
  };

  for (auto load : function.getOps<mid::LoadOp>()) {
    coalescing::Tensor &tensor = problem.tensors[shown[load].tensor];
    tensor.isState = true;
    if (Operation *store = partnerOf(load))
      problem.ties.emplace_back(shown[load].tensor, stored[store]);
    else
      tensor.life.last = afterRun;
  }
  for (auto store : function.getOps<mid::StoreOp>()) {
    coalescing::Tensor &tensor = problem.tensors[stored[store]];
    bool isAlone =
        llvm::all_of(store.getNames(), [&](Attribute name) { return accesses[name].size() == 1; });
    tensor.isState = true;
    tensor.life = {partnerOf(store) || isAlone ? tensor.life.first : beforeRun, afterRun};
  }
}

Bufferisation::Bufferisation(func::FuncOp function, const Target &target) : target(target) {
  isolateWrites(function);
  follow(function.front());
  followState(function);
  std::ranges::stable_sort(wishes, {}, &Wish::rank);
  for (const Wish &wish : wishes)
    problem.wishes.push_back(wish.tensors);
  firsts = coalescing::coalesce(problem);

  buffers.resize(firsts.size());
  for (auto [tensor, first] : llvm::zip(problem.tensors, firsts)) {
    buffers[first].bytes = std::max(buffers[first].bytes, tensor.bytes);
    buffers[first].rowBytes.insert(tensor.rowBytes.begin(), tensor.rowBytes.end());
  }
}

static Place advancing(Place place, size_t loop, int64_t stride) {
  place.advance.resize(loop, 0);
  place.advance.push_back(stride);
  return place;
}

Place Bufferisation::placeOf(size_t tensor) const {
  Place place{firsts[tensor]};
  const std::map<int64_t, int64_t> &rowBytes = buffers[place.buffer].rowBytes;
  for (auto [depth, loop] : llvm::enumerate(problem.tensors[tensor].loops))
    if (auto row = rowBytes.find(loop); row != rowBytes.end())
      place = advancing(place, depth, row->second);
  return place;
}

Place Bufferisation::placeOf(mid::StoreOp store) const { return placeOf(stored.at(store)); }

Place Bufferisation::placeOf(Value value) const {
  const Shown &own = shown.at(value);
  if (auto slice = value.getDefiningOp<mid::SliceOp>())
    return rowOf(own.source, cast<mid::RepeatOp>(slice->getParentOp()));
  if (own.source)
    return placeOf(own.source);
  auto constant = value.getDefiningOp<mid::ConstantOp>();
  if (constant && constant.getResidence() == Residence::Pinned && constant.getLayers().size() > 1)
    return advancing(placeOf(own.tensor), depthOf(constant) - 1 - constant.getOuter(),
                     WeightImage{.layout = layoutOf(value)}.pinnedStride());
  return placeOf(own.tensor);
}

Place Bufferisation::rowOf(Value stack, mid::RepeatOp repeat) const {
  return advancing(placeOf(stack), depthOf(repeat),
                   layoutOf(stack).bytes() / int64_t(repeat.getCount()));
}

} // namespace tilec
