#include "Parts.h"

namespace tilec {

const OpDefinition &definitionOf(const Task &task) {
  static constexpr const OpDefinition *definitions[] = {
#define TILEC_OP(Name, mnemonic) &ops::mnemonic,
#include "tilec/Task/Kinds.def"
  };
  return *definitions[size_t(task.kind)];
}

void verify(const Task &task) {
  ops::require(!task.results.empty(), "needs a result");
  definitionOf(task).verify(task);
}

IndexMap storedView(const Task &task, size_t operand, const IndexMap &view) {
  std::optional<size_t> firstAxis = definitionOf(task).broadcastsFrom(task, operand);
  return firstAxis ? view.withoutBroadcasts(*firstAxis) : view;
}

std::vector<Choice> formsOf(const Signature &signature) {
  return definitionOf(signature.task).forms(signature.task);
}

Rule ruleFor(const Signature &signature, const Choice &form) {
  Rule rule = definitionOf(signature.task).rule(signature.task, form);
  if (signature.finishes)
    rule.axes[rule.inner] = {"parts", rule.axes[rule.inner].extent, Rule::Split::Never};

  for (size_t i = 0; i < rule.operands.size(); ++i) {
    Rule::Access &access = rule.operands[i];
    for (size_t own = 0; own < access.axes.size(); ++own) {
      if (signature.stored[i][own] == signature.task.operands[i].shape[own])
        continue;
      std::erase(access.order, access.axes[own]);
      access.axes[own] = -1;
    }
  }
  return rule;
}

Signature finisherOf(const Signature &signature, int64_t parts) {
  Signature whole{definitionOf(signature.task).finisher(signature.task, parts),
                  {},
                  /*finishes=*/true};
  for (const TensorType &type : whole.task.operands)
    whole.stored.push_back(type.shape);
  return whole;
}

} // namespace tilec
