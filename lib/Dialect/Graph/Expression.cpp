#include "tilec/Dialect/Graph/Expression.h"

#include "tilec/Support/Numbers.h"

using namespace mlir;

namespace tilec::graph {

using Id = Expression::Id;

OpenMap::OpenMap(MapOp map) : Expression(shapeOf(map->getResult(0))) {
  auto leaves = llvm::map_to_vector(map.getInputs(), [&](Value input) { return leaf(input); });
  results = splice(map.getProgram().getValue(), leaves);
}

Id Expression::leaf(const Term &term) {
  ScalarType type = elementOf(term.base);
  if (std::optional<uint64_t> constant = splatOf(term); constant || isEmpty(term.base))
    return bits(type, constant.value_or(0));
  size_t number = llvm::find(terms, term) - terms.begin();
  if (number == terms.size()) {
    terms.push_back(term);
    inputs.push_back(input(number, type));
  }
  return inputs[number];
}

Id Expression::placeholder(ScalarType type) {
  terms.emplace_back();
  return inputs.emplace_back(input(terms.size() - 1, type));
}

const Term *Expression::termAt(Id id) const {
  Instruction instruction = (*this)[id];
  const Term *term = instruction.opcode == Opcode::Input ? &terms[instruction.immediate] : nullptr;
  return term && term->base ? term : nullptr;
}

Id Expression::open(Id id) {
  const Term *found = termAt(id);
  auto map = found ? found->base.getDefiningOp<MapOp>() : nullptr;
  if (!map || !found->view.guards.empty())
    return id;
  if (auto known = opened.find(id); known != opened.end())
    return known->second;

  Term term = *found;
  std::vector<Id> leaves;
  for (Value operand : map.getInputs()) {
    std::optional<Term> seen = termOf(operand).through(term.view);
    if (!seen)
      return opened[id] = id;
    leaves.push_back(leaf(*seen));
  }
  return opened[id] = splice(map.getProgram().getValue(),
                             leaves)[cast<OpResult>(term.base).getResultNumber()];
}

Id Expression::unwidened(Id id) {
  std::optional<std::array<Id, 3>> args = match(id, Opcode::Convert);
  if (!args)
    return id;
  // A true i1 widens to −1.
  ScalarType from = typeOf((*args)[0]);
  return from != ScalarType::I1 && widens(from, typeOf(id)) ? unwidened((*args)[0]) : id;
}

std::optional<std::array<Id, 3>> Expression::match(Id id, Opcode opcode) {
  Instruction instruction = (*this)[open(id)];
  return instruction.opcode == opcode ? std::optional(instruction.args) : std::nullopt;
}

bool Expression::matchEitherWay(Id id, Opcode opcode, function_ref<bool(Id, Id)> visit) {
  std::optional<std::array<Id, 3>> args = match(id, opcode);
  return args && (visit((*args)[0], (*args)[1]) || visit((*args)[1], (*args)[0]));
}

std::optional<Linear> Expression::linearOf(Id id) {
  // Small enough that no sum or product of two overflows.
  constexpr int64_t bound = int64_t{1} << 30;
  ScalarType type = typeOf(id);
  if (type != ScalarType::I64 && type != ScalarType::I32)
    return std::nullopt;
  Linear result{0, Shape(shape.size(), 0)};
  auto accumulate = [&](const Linear &part, int64_t factor) {
    result.offset += factor * part.offset;
    for (auto [step, other] : llvm::zip(result.steps, part.steps))
      step += factor * other;
  };

  Instruction instruction = (*this)[open(id)];
  auto argument = [&](size_t i) { return linearOf(instruction.args[i]); };
  if (const Term *term = termAt(id); term && term->base.getDefiningOp<IotaOp>()) {
    const IndexMap &view = term->view;
    if (!view.guards.empty() ||
        llvm::any_of(view.digits, [](const Shape &axis) { return axis.size() > 1; }))
      return std::nullopt;
    result.offset = view.source[0].offset;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      result.steps[axis] =
          view.digits[axis].empty() ? 0 : view.source[0].steps[view.firstDigit(axis)];
  } else if (instruction.opcode == Opcode::Constant) {
    result.offset = decodeInteger(type, instruction.immediate);
  } else if (instruction.opcode == Opcode::Convert) {
    return argument(0);
  } else if (llvm::is_contained({Opcode::Add, Opcode::Sub, Opcode::Mul}, instruction.opcode)) {
    std::optional<Linear> a = argument(0), b = a ? argument(1) : std::nullopt;
    if (!b || (instruction.opcode == Opcode::Mul && llvm::any_of(b->steps, std::identity())))
      return std::nullopt;
    accumulate(*a, instruction.opcode == Opcode::Mul ? b->offset : 1);
    accumulate(*b, instruction.opcode == Opcode::Add   ? 1
                   : instruction.opcode == Opcode::Sub ? -1
                                                       : 0);
  } else {
    return std::nullopt;
  }
  auto isSmall = [](int64_t value) { return -bound < value && value < bound; };
  if (!isSmall(result.offset) || !llvm::all_of(result.steps, isSmall))
    return std::nullopt;
  auto [low, high] = result.range(shape);
  return isSmall(low) && isSmall(high) ? std::optional(result) : std::nullopt;
}

std::vector<Id> Expression::leavesOf(Id id) const {
  std::vector<Id> leaves;
  for (const Instruction &instruction : finish({id}).instructions)
    if (instruction.opcode == Opcode::Input)
      leaves.push_back(inputs[instruction.immediate]);
  return leaves;
}

bool Expression::varies(Id id, size_t axis) const {
  return llvm::any_of(leavesOf(id), [&](Id leaf) {
    return !termAt(leaf) || !termAt(leaf)->view.isBroadcast(axis);
  });
}

bool Expression::looksConstant(Id id) const {
  return llvm::all_of(leavesOf(id), [&](Id leaf) {
    return termAt(leaf) && graph::looksConstant(termAt(leaf)->base);
  });
}

std::vector<Id> Expression::substitute(ArrayRef<Id> ids, const std::map<Id, Id> &replacements) {
  // Arguments have lower numbers than their users.
  std::vector<Id> copies;
  for (Id id = 0, last = *llvm::max_element(ids); id <= last; ++id) {
    Instruction instruction = (*this)[id];
    for (Id &arg : instruction.args)
      arg = arg < 0 ? arg : copies[arg];
    auto replacement = replacements.find(id);
    copies.push_back(replacement != replacements.end() ? replacement->second : add(instruction));
  }
  std::vector<Id> results;
  for (Id id : ids)
    results.push_back(copies[id]);
  return results;
}

ScalarProgram Expression::programOf(ArrayRef<Id> ids, ArrayRef<Id> operands) const {
  ScalarProgram program = finish(ids.vec());
  for (Instruction &instruction : program.instructions)
    if (instruction.opcode == Opcode::Input)
      instruction.immediate =
          llvm::find(operands, inputs[instruction.immediate]) - operands.begin();
  return program;
}

Values Expression::materialize(Builder &builder, ArrayRef<Id> ids) {
  auto isCode = [&](Id id) { return (*this)[id].opcode > Opcode::Index && product(shape) > 0; };
  llvm::SetVector<Id, SmallVector<Id>, std::set<Id>> code;
  code.insert_range(llvm::make_filter_range(ids, isCode));
  Values computed = code.empty() ? Values() : compute(builder, code.getArrayRef()), values;
  for (Id id : ids)
    if (isCode(id))
      values.push_back(computed[llvm::find(code, id) - code.begin()]);
    else if (const Term *term = termAt(id))
      values.push_back(builder.view(*term));
    else
      values.push_back(
          builder.splat({typeOf(id), shape}, product(shape) ? (*this)[id].immediate : 0));
  return values;
}

Values Expression::compute(Builder &builder, ArrayRef<Id> ids) {
  std::vector<Id> leaves;
  for (Id id : ids)
    for (Id leaf : leavesOf(id)) {
      if (!termAt(leaf))
        fail("an address or a branch depends on the running value of a reduction");
      if (!llvm::is_contained(leaves, leaf))
        leaves.push_back(leaf);
    }

  // Compute on as few points as possible, and view the result as the operands were viewed.
  Values operands;
  Term first = *termAt(leaves[0]);
  Shape small = shapeOf(first.base);
  IndexMap after = first.view;
  if (leaves.size() == 1 && after.guards.empty() &&
      product(small) * after.broadcastFactor() <= product(shape)) {
    operands = {first.base};
  } else {
    small = shape;
    Shape axes = firstIntegers(shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (llvm::all_of(leaves, [&](Id leaf) { return termAt(leaf)->view.isBroadcast(axis); })) {
        small[axis] = 1;
        axes[axis] = -1;
      }
    after = IndexMap::select(shape, axes, shape.size());
    IndexMap corner = IndexMap::slice(shape, small, Shape(shape.size(), 0));
    for (Id leaf : leaves)
      operands.push_back(builder.view(*termAt(leaf)->through(corner)));
  }

  Task task{.program = programOf(ids, leaves)};
  for (Id id : ids)
    task.results.push_back({typeOf(id), small});
  Values results = builder.task(task, operands);
  for (Value &result : results)
    result = builder.view(result, after);
  return results;
}

std::optional<std::pair<Combine, Id>> combinationOf(Expression &e, Id running, Id updated) {
  using enum Opcode;
  using enum ScalarType;
  Instruction step = e[updated];
  bool viaF32 = step.opcode == Convert && step.type == BF16;
  if (viaF32)
    step = e[step.args[0]];
  auto narrowed = [&](Id id) { return viaF32 && id >= 0 ? e.convert(id, BF16) : id; };
  for (Combine combine :
       {Combine::Sum, Combine::Max, Combine::Min, Combine::Product, Combine::And, Combine::Or}) {
    if (step.opcode != opcodeOf(combine) || (step.type == I1 && combine < Combine::And))
      continue;
    Id a = narrowed(step.args[0]), b = narrowed(step.args[1]), term = a == running ? b : a;
    bool isFree = llvm::all_of(e.leavesOf(term), [&](Id leaf) { return e.termAt(leaf); });
    if ((a == running || b == running) && isFree)
      return std::pair(combine, term);
  }
  return std::nullopt;
}

} // namespace tilec::graph
