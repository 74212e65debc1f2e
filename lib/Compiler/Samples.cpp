#include "Job.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Formats/TensorFile.h"
#include "tilec/Support/Log.h"

#include <filesystem>

using namespace mlir;
namespace fs = std::filesystem;

namespace tilec {

namespace {

std::vector<Tensor> loadSample(const fs::path &folder, const std::vector<Port> &ports) {
  std::vector<Tensor> sample;
  for (const Port &port : ports) {
    fs::path file = folder / fmt::format("input_{}.npy", sample.size());
    sample.push_back(coerce(readNpy(file), port.type,
                            fmt::format("'{}', for the input '{}',", file.string(), port.name)));
  }
  return sample;
}

} // namespace

func::FuncOp programFor(const std::vector<Tensor> &sample, ModuleOp module) {
  for (func::FuncOp function : programsOf(module))
    if (std::ranges::equal(sample, interfaceOf(function).inputs, {}, &Tensor::shape, &Port::shape))
      return function;
  return nullptr;
}

Samples loadSamples(const std::string &folder, ModuleOp module) {
  std::vector<Port> ports = interfaceOf(programsOf(module)[0]).inputs;
  std::vector<fs::path> folders;
  std::error_code unused;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, unused))
    if (fs::exists(entry.path() / "input_0.npy", unused))
      folders.push_back(entry.path());
  llvm::sort(folders);
  if (ports.empty() || fs::exists(fs::path(folder) / "input_0.npy", unused))
    folders = {folder};
  if (folders.empty())
    fail("there are no samples in '{0}': expected '{0}/input_0.npy', or '{0}/0/input_0.npy' and so "
         "on",
         folder);

  Samples samples;
  for (const fs::path &path : folders) {
    const std::vector<Tensor> &sample = samples.emplace_back(loadSample(path, ports));
    for (auto [tensor, port] : llvm::zip(sample, ports))
      if (tensor.shape != port.shape && !programFor(sample, module))
        fail("the sample in '{}' has {} for the input '{}', which is {}{}", path.string(),
             typeText(tensor.shape, tensor.type), port.name, typeText(port.shape, port.type),
             port.dynamicAxes.empty() ? "" : ", or that at another size of --dynamic");
  }
  return samples;
}

void calibrateIfNeeded(Job &job, ModuleOp module) {
  const CompileOptions &options = job.options;
  bool usesF8 = options.precision == Precision::F8 ||
                llvm::is_contained(
                    llvm::map_range(job.plan.entries, [](auto &entry) { return entry.precision; }),
                    Precision::F8);
  if (!usesF8 && !options.calibration.empty())
    logWarning("--calibrate has no effect, since nothing is in f8");
  if (!usesF8 || options.withoutWeights)
    return;
  if (options.calibration.empty())
    throw Error("f8 needs sample inputs to choose its scales\n  note: give --calibrate DIR, with "
                "DIR/0/input_0.npy and so on, or plan without data with --no-weights",
                ExitCode::Usage);
  Samples samples = loadSamples(options.calibration, module);
  job.stage("calibrate", [&] {
    graph::Magnitudes magnitudes;
    for (const std::vector<Tensor> &sample : samples)
      graph::observeMagnitudes(programFor(sample, module), job.weightStore(), sample, magnitudes);
    for (func::FuncOp function : programsOf(module))
      graph::attachMagnitudes(function, magnitudes);
  });
}

} // namespace tilec
