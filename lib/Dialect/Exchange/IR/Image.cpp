#include "tilec/Dialect/Exchange/IR/ExchangeOps.h"
#include "tilec/Layout/Spread.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec::exchange {

namespace {

void takeSteps(Block &block, Program &program) {
  std::vector<Step> &steps = program.steps;
  for (Operation &op : block)
    TypeSwitch<Operation *>(&op)
        .Case([&](BuffersOp table) {
          program.buffers = std::move(table.getProperties().buffers.value);
        })
        .Case([&](ComputeOp step) {
          steps.emplace_back(ComputeStep{std::move(step.getProperties().calls.value)});
        })
        .Case([&](PhaseOp step) {
          steps.emplace_back(ExchangeStep{std::move(step.getProperties().groups.value)});
        })
        .Case([&](HostOp step) {
          steps.emplace_back(
              HostStep{step.getPurpose(), std::move(step.getProperties().groups.value)});
        })
        .Case([&](RepeatOp repeat) {
          steps.emplace_back(RepeatStep{int64_t(repeat.getCount()),
                                        repeat.getAdvance().value_or(ArrayRef<int64_t>())});
          takeSteps(*repeat.getBody(), program);
          steps.emplace_back(EndStep{});
        });
}

void putSteps(OpBuilder &builder, Location at, Program &program) {
  BuffersOp::create(builder, at, program.buffers);
  for (Step &step : program.steps) {
    if (auto *compute = std::get_if<ComputeStep>(&step)) {
      ComputeOp::create(builder, at, std::vector<TileCall>()).getProperties().calls.value =
          std::move(compute->calls);
    } else if (auto *phase = std::get_if<ExchangeStep>(&step)) {
      PhaseOp::create(builder, at, std::vector<TransferGroup>()).getProperties().groups.value =
          std::move(phase->groups);
    } else if (auto *host = std::get_if<HostStep>(&step)) {
      HostOp::create(builder, at, host->purpose, std::vector<HostGroup>())
          .getProperties()
          .groups.value = std::move(host->groups);
    } else if (auto *repeat = std::get_if<RepeatStep>(&step)) {
      auto advance =
          repeat->advance.empty() ? nullptr : builder.getDenseI64ArrayAttr(repeat->advance);
      builder.createBlock(&RepeatOp::create(builder, at, repeat->count, advance).getRegion());
    } else {
      builder.setInsertionPointAfter(builder.getBlock()->getParentOp());
    }
  }
  func::ReturnOp::create(builder, at);
}

} // namespace

int64_t sectionBytes(const WeightImage &image, const Target &target) {
  int64_t layers = std::ssize(image.layers);
  if (image.isInPlace())
    return image.layout.shardCount() * layers * image.pinnedStride();
  Spread pieces = spread(image.layout, image.perChip, target);
  return std::ssize(pieces.pieceChips) * layers * image.layout.chunks() * pieces.pieceBytes;
}

Image takeImage(ModuleOp module) {
  Image image{{.target = targetOf(module)}};
  Executable &executable = image.executable;
  if (Mesh mesh = deploymentOf(module).mesh; mesh.isPipeline())
    image.plannedFor.chips = mesh.parts;
  for (Operation &op : llvm::make_early_inc_range(*module.getBody())) {
    if (auto section = dyn_cast<SectionOp>(op)) {
      const WeightImage &weight = image.weights.emplace_back(section.getImage());
      executable.sections.push_back({weight.name, sectionBytes(weight, image.plannedFor)});
    } else if (auto resident = dyn_cast<ResidentOp>(op)) {
      executable.residents.push_back(resident.getResident());
    } else if (auto state = dyn_cast<StateOp>(op)) {
      executable.state.push_back(state.getTensor());
    } else if (auto spill = dyn_cast<SpillOp>(op)) {
      executable.spills.push_back(spill.getSpill());
    } else if (auto function = dyn_cast<func::FuncOp>(op); function && !function.isExternal()) {
      auto [size, inputs, outputs, operations, entry] = interfaceOf(function);
      Program &program =
          executable.programs.emplace_back(size, std::move(inputs), std::move(outputs));
      program.operations = std::move(operations);
      program.entry = std::move(entry);
      takeSteps(function.front(), program);
    } else {
      continue;
    }
    op.erase();
  }
  return image;
}

void putImage(ModuleOp module, Image image) {
  Location at = UnknownLoc::get(module.getContext());
  OpBuilder builder = OpBuilder::atBlockEnd(module.getBody());
  for (const WeightImage &weight : image.weights)
    SectionOp::create(builder, at, weight);
  for (const Resident &resident : image.executable.residents)
    ResidentOp::create(builder, at, resident);
  for (const StateTensor &tensor : image.executable.state)
    StateOp::create(builder, at, tensor);
  for (const Spill &spill : image.executable.spills)
    SpillOp::create(builder, at, spill);
  setSpills(module, {});
  if (image.executable.target != targetOf(module))
    setTarget(module, image.executable.target);
  bool isAlone =
      llvm::all_equal(llvm::map_range(image.executable.programs, std::mem_fn(&Program::entry)));
  for (Program &program : image.executable.programs) {
    auto function =
        func::FuncOp::create(builder, at, programName(program.entry, program.size, isAlone),
                             builder.getFunctionType({}, {}));
    setInterface(function, {program.size, program.inputs, program.outputs, program.operations,
                            program.entry});
    OpBuilder body = OpBuilder::atBlockEnd(function.addEntryBlock());
    putSteps(body, at, program);
  }
}

} // namespace tilec::exchange
