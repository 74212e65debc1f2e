#include "tilec/Dialect/Graph/IR/GraphOps.h"

using namespace mlir;

namespace tilec::graph {

static constexpr StringLiteral nameAttr = "tilec.name";

Task taskOf(Operation *op) {
  Task task{*parseEnum<TaskKind>(op->getName().stripDialect())};
  for (Value operand : op->getOperands())
    task.operands.push_back(typeOf(operand));
  for (Value result : op->getResults())
    task.results.push_back(typeOf(result));

  auto read = [&]<typename Field>(StringRef name, Field &field) {
    Attribute attr = op->getInherentAttr(name).value_or(nullptr);
    if (attr)
      field = fromAttribute<Field>(attr);
    return bool(attr);
  };
  if (auto program = op->getAttrOfType<ProgramAttr>("program"))
    task.program = program.getValue();
  read("combine", task.combine);
  read("form", task.form);
  read("factor", task.factor);
  task.causal = read("diagonal", task.diagonal);
  read("advance", task.diagonalAdvance);
  task.guarded = bool(op->getAttr("guarded"));
  return task;
}

Operation *createTask(OpBuilder &builder, Location location, const Task &task,
                      ValueRange operands) {
  MLIRContext *context = builder.getContext();
  OperationState state(location, fmt::format("graph.{}", nameOf(task.kind)));
  state.addOperands(operands);
  for (const TensorType &type : task.results)
    state.addTypes(mlirTypeOf(context, type));

  auto offer = [&](StringRef name, Attribute attr) {
    if (llvm::is_contained(state.name.getAttributeNames(), name))
      state.addAttribute(name, attr);
  };
  offer("program", ProgramAttr::get(context, task.program));
  offer("combine", toAttribute(context, task.combine));
  offer("form", toAttribute(context, task.form));
  offer("factor", toAttribute(context, task.factor));
  if (task.causal)
    offer("diagonal", toAttribute(context, task.diagonal));
  if (!task.diagonalAdvance.empty())
    offer("advance", toAttribute(context, task.diagonalAdvance));
  if (task.guarded)
    offer("guarded", builder.getUnitAttr());
  return builder.create(state);
}

StringRef nameOf(Operation *op) {
  auto name = op->getAttrOfType<StringAttr>(nameAttr);
  return name ? name.getValue() : "";
}

void setName(Operation *op, StringRef name) {
  if (name.empty())
    op->removeAttr(nameAttr);
  else
    op->setAttr(nameAttr, StringAttr::get(op->getContext(), name));
}

} // namespace tilec::graph
