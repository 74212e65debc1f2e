#include "Job.h"
#include "tilec/Formats/TensorFile.h"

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

func::FuncOp programFor(const std::vector<Tensor> &sample, ModuleOp module,
                        const std::string &entry) {
  for (func::FuncOp function : programsOf(module))
    if (Interface interface = interfaceOf(function);
        interface.entry == entry &&
        std::ranges::equal(sample, interface.inputs, {}, &Tensor::shape, &Port::shape))
      return function;
  return nullptr;
}

Samples loadSamples(const std::string &folder, ModuleOp module, const std::string &entry) {
  std::vector<Port> ports;
  SmallVector<func::FuncOp> functions = programsOf(module);
  for (func::FuncOp function : llvm::reverse(functions))
    if (Interface interface = interfaceOf(function); interface.entry == entry)
      ports = interface.inputs;
  std::vector<fs::path> folders;
  std::error_code unused;
  for (const fs::path &inner : fs::directory_iterator(folder, unused))
    if (fs::exists(inner / "input_0.npy", unused))
      folders.push_back(inner);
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
      if (tensor.shape != port.shape && !programFor(sample, module, entry))
        fail("the sample in '{}' has {} for the input '{}', which is {}{}", path.string(),
             typeText(tensor.shape, tensor.type), port.name, typeText(port.shape, port.type),
             port.dynamicAxes.empty() ? "" : ", or that at another size of --dynamic");
  }
  return samples;
}

} // namespace tilec
