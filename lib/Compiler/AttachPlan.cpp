#include "ModulePass.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Support/Files.h"
#include "tilec/Support/Log.h"

using namespace mlir;

namespace tilec {

#define GEN_PASS_DEF_ATTACHPLAN
#include "tilec/Compiler/Passes.inc"

namespace {

constexpr StringLiteral planAttr = "tilec.plan", fileAttr = "tilec.plan_file",
                        matchedAttr = "tilec.matched";

StringRef ownerIn(StringRef name) { return name.split('/').first.split('#').first; }

/// An entry that matches nothing may be for an op that an earlier release had: one whose role has
/// another name now, or that is fused into a neighbour, or a later step of what is now a repeat.
SmallVector<Operation *> heirsOf(const PlanEntry &entry, ModuleOp module) {
  SmallVector<Operation *> heirs;
  bool hasRole = StringRef(entry.name).contains('/');
  if (ownerIn(entry.name) != entry.name)
    module.walk([&](Operation *op) {
      StringRef name = graph::nameOf(op);
      if (!name.empty() && matchesPattern(ownerIn(entry.name), ownerIn(name)) &&
          (hasRole || isa<graph::RepeatOp>(op->getParentOp())))
        heirs.push_back(op);
    });
  return heirs;
}

/// Width is what an entry asks for where the answer was wrong without it, and it harms no op.
void widenHeirs(const PlanEntry &entry, ModuleOp module) {
  if (entry.precision == Precision::F32)
    for (Operation *heir : heirsOf(entry, module))
      if (!graph::planEntryOf(heir).precision &&
          graph::nameOf(heir).contains('/') == StringRef(entry.name).contains('/'))
        graph::setPrecision(heir, Precision::F32);
}

void refuseStale(ModuleOp module, const PlanFile &plan, const std::string &file,
                 const std::vector<bool> &matched) {
  // Nobody types the names of a saved plan, so if most of them match, it is for this model.
  bool isOurs = plan.policy && 2 * llvm::count(matched, true) > std::ssize(matched);
  std::vector<std::string> skipped;
  for (auto [entry, isUsed] : llvm::zip(plan.entries, matched)) {
    // A saved plan names conversions too, and they come and go as a user edits precisions.
    StringRef role = StringRef(entry.name).substr(entry.name.rfind('/') + 1);
    if (isUsed || (plan.policy && (role.starts_with("quantize") || role.starts_with("convert"))))
      continue;
    if (!isOurs && heirsOf(entry, module).empty())
      throw Error(fmt::format("the entry '{}' names no operation of this model\n  note: "
                              "--save-plan lists the names",
                              printable(entry.name)),
                  ExitCode::BadInput, file);
    skipped.push_back(entry.name);
  }
  if (!skipped.empty())
    logWarning(
        fmt::format("the plan's entry '{}'{} names no operation, so its grid is not used\n"
                    "  note: --save-plan lists the names",
                    printable(skipped[0]),
                    skipped.size() > 1 ? fmt::format(", like {} more,", skipped.size() - 1) : ""));
}

struct AttachPlan : WithDialects<impl::AttachPlanBase<AttachPlan>> {
  using WithDialects::WithDialects;

  void transform(ModuleOp module) override {
    if (!file.empty())
      setPlan(module, parsePlan(readTextFile(file), file), file);
    auto [plan, source] = planOf(module);
    std::vector<bool> matched;
    if (auto earlier = dyn_cast_or_null<DenseBoolArrayAttr>(module->removeAttr(matchedAttr)))
      matched.assign(earlier.asArrayRef().begin(), earlier.asArrayRef().end());
    matched.resize(plan.entries.size());
    for (func::FuncOp function : programsOf(module))
      graph::attachPlan(function, plan, matched);

    if (isLast) {
      refuseStale(module, plan, source, matched);
      plan.entries.clear();
      return setPlan(module, plan, source);
    }
    for (auto [entry, isUsed] : llvm::zip(plan.entries, matched))
      if (!isUsed)
        widenHeirs(entry, module);
    if (!matched.empty())
      module->setAttr(matchedAttr,
                      DenseBoolArrayAttr::get(&getContext(), llvm::to_vector_of<bool>(matched)));
  }
};

} // namespace

void setPlan(ModuleOp module, const PlanFile &plan, StringRef file) {
  module->removeAttr(planAttr);
  module->removeAttr(fileAttr);
  if (plan == PlanFile{})
    return;
  module->setAttr(planAttr, StringAttr::get(module.getContext(), toJson(plan)));
  module->setAttr(fileAttr, StringAttr::get(module.getContext(), file));
}

std::pair<PlanFile, std::string> planOf(ModuleOp module) {
  auto text = module->getAttrOfType<StringAttr>(planAttr),
       file = module->getAttrOfType<StringAttr>(fileAttr);
  if (!text || !file)
    return {};
  return {parsePlan(text.getValue(), file.getValue()), file.str()};
}

} // namespace tilec
