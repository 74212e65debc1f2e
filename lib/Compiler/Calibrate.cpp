#include "Job.h"
#include "ModulePass.h"
#include "tilec/Dialect/Graph/Transforms.h"

#include <filesystem>

using namespace mlir;

namespace tilec {

#define GEN_PASS_DEF_CALIBRATE
#include "tilec/Compiler/Passes.inc"

namespace {

struct Calibrate : WithDialects<impl::CalibrateBase<Calibrate>> {
  using WithDialects::WithDialects;

  /// The folder of each entry that has one of its name or, failing that, the first entry's.
  std::map<std::string, std::string> foldersOf(ModuleOp module) const {
    std::map<std::string, std::string> folders;
    std::error_code unused;
    for (func::FuncOp function : programsOf(module))
      if (std::string entry = interfaceOf(function).entry;
          std::filesystem::is_directory(samples + "/" + entry, unused))
        folders[entry] = samples + "/" + entry;
    if (folders.empty())
      folders[firstEntryOf(module)] = samples;
    return folders;
  }

  void transform(ModuleOp module) override {
    if (programsOf(module).empty())
      return;
    std::optional<WeightStore> store;
    if (!weights.empty())
      store.emplace(weights.getValue());
    graph::Magnitudes magnitudes;
    for (const auto &[entry, folder] : foldersOf(module))
      for (const std::vector<Tensor> &sample : loadSamples(folder, module, entry))
        graph::observeMagnitudes(programFor(sample, module, entry), store ? &*store : nullptr,
                                 sample, magnitudes);
    for (func::FuncOp function : programsOf(module))
      graph::attachMagnitudes(function, magnitudes);
  }
};

} // namespace

} // namespace tilec
