#include "tilec/Dialect/Graph/Transforms.h"

using namespace mlir;

namespace tilec::graph {

static constexpr StringLiteral precisionAttr = "tilec.precision", pinAttr = "tilec.pin",
                               finishAttr = "tilec.finish";

void setPrecision(Operation *op, Precision precision) {
  op->setAttr(precisionAttr, toAttribute(op->getContext(), precision));
}

void attachPlan(func::FuncOp function, const PlanFile &plan, std::vector<bool> &matched) {
  matched.resize(plan.entries.size());
  function.walk([&](Operation *op) {
    StringRef name = nameOf(op);
    for (size_t i = 0; i < plan.entries.size() && !name.empty(); ++i) {
      const PlanEntry &entry = plan.entries[i];
      if (!matchesPattern(entry.name, name))
        continue;
      matched[i] = true;
      if (entry.precision)
        setPrecision(op, *entry.precision);
      if (entry.pin == Pin{} && entry.finishPin == Pin{})
        continue;
      op->setAttr(pinAttr, toAttribute(op->getContext(), toJson(entry.pin)));
      op->setAttr(finishAttr, toAttribute(op->getContext(), toJson(entry.finishPin)));
    }
  });
}

static constexpr StringLiteral restSuffix = " (rest)";

bool isRest(Operation *op) { return nameOf(op).ends_with(restSuffix); }

void markAsRest(Operation *op) {
  op->walk([](Operation *inner) {
    inner->removeAttr(pinAttr);
    inner->removeAttr(finishAttr);
    if (!nameOf(inner).empty())
      setName(inner, (nameOf(inner) + restSuffix).str());
  });
}

PlanEntry planEntryOf(Operation *op) {
  PlanEntry entry{nameOf(op).str()};
  if (Attribute precision = op->getAttr(precisionAttr))
    entry.precision = fromAttribute<Precision>(precision);
  if (Attribute pin = op->getAttr(pinAttr))
    entry.pin = parsePin(fromAttribute<std::string>(pin));
  if (Attribute pin = op->getAttr(finishAttr))
    entry.finishPin = parsePin(fromAttribute<std::string>(pin));
  return entry;
}

} // namespace tilec::graph
