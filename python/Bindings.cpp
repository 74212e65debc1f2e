// The simulator as the Python module tilec._simulator. Tensors cross as plain buffers, so the
// module works with any version of numpy.

#include "tilec/Formats/StoredTensor.h"
#include "tilec/Simulator/Simulator.h"
#include "tilec/Support/Error.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Parallel.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <future>

namespace py = pybind11;
using namespace tilec;

namespace {

ScalarType typeNamed(std::string_view name) {
  auto names = enumNames(ScalarType{});
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    fail("the machine has no type '{}'", name);
  return static_cast<ScalarType>(found - names.begin());
}

/// Copies, so that other Python threads may change the array while the simulator runs.
StoredTensor copyIn(const py::buffer &bytes, std::string_view type, Shape shape, bool isUnsigned) {
  Tensor tensor = Tensor::allocate(typeNamed(type), std::move(shape));
  py::buffer_info source = bytes.request();
  if (source.ndim != 1 || source.itemsize != 1 || source.size != tensor.bytes() ||
      (source.size > 1 && source.strides[0] != 1))
    fail("expected {} contiguous bytes", tensor.bytes());
  std::copy_n(static_cast<const std::byte *>(source.ptr), source.size, tensor.data.get());
  return {"", std::move(tensor), isUnsigned};
}

/// As in .npy files, the floats that numpy lacks become f32.
Tensor widenForNumpy(const Tensor &tensor) {
  bool isForeign = isF8(tensor.type) || tensor.type == ScalarType::BF16;
  return isForeign ? coerce(tensor, ScalarType::F32, "a result") : tensor;
}

/// Python handles a signal only on its own thread, and only when asked to. So `work` runs on
/// another thread, and is stopped if a handler raises. Call this without the interpreter's lock.
template <typename Work> auto interruptibly(const Work &work) {
  std::stop_source source;
  auto result = std::async(std::launch::async, work, source.get_token());
  while (result.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    py::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) {
      source.request_stop();
      throw py::error_already_set();
    }
  }
  return result.get();
}

std::vector<Tensor> run(Simulator &simulator, const std::string &entry,
                        const std::vector<StoredTensor> &given, int threads) {
  std::span<const Program> programs = programsOfEntry(simulator.executable(), entry);
  const std::vector<Port> &ports = programs.front().inputs;
  if (given.size() != ports.size())
    fail("the program takes {} inputs, but was given {}", ports.size(), given.size());
  std::vector<Tensor> inputs;
  inputs.reserve(ports.size());
  for (size_t i = 0; i < ports.size(); ++i)
    inputs.push_back(coerce(given[i], ports[i].type, fmt::format("input '{}'", ports[i].name)));

  setThreads(threads);
  std::vector<Tensor> outputs = interruptibly(
      [&](const std::stop_token &stop) { return simulator.run(inputs, {entry, stop}).outputs; });
  std::ranges::transform(outputs, outputs.begin(), widenForNumpy);
  return outputs;
}

std::vector<std::pair<std::string, Tensor>> stateOf(const Simulator &simulator) {
  std::vector<std::pair<std::string, Tensor>> state;
  for (const StoredTensor &stored : simulator.state())
    state.emplace_back(stored.name, widenForNumpy(stored.tensor));
  return state;
}

void loadState(Simulator &simulator, const std::map<std::string, StoredTensor> &given) {
  std::vector<StoredTensor> tensors;
  tensors.reserve(given.size());
  for (const auto &[name, stored] : given)
    tensors.push_back({name, stored.tensor, stored.isUnsigned});
  simulator.loadState(tensors);
}

template <std::vector<Port> Program::*Ports>
std::vector<std::string> namesOf(const Package &package, const std::string &entry) {
  std::span<const Program> programs = programsOfEntry(package.executable, entry);
  const std::vector<Port> &ports = programs.front().*Ports;
  std::vector<std::string> names(ports.size());
  std::ranges::transform(ports, names.begin(), &Port::name);
  return names;
}

void raiseAsPython(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error &error) {
    const char *kind = error.code == ExitCode::DoesNotFit ? "DoesNotFitError" : "Error";
    std::string text = error.place.empty() ? error.what() : error.place + ": " + error.what();
    // A file's name, or a name from inside it, need not be UTF-8.
    py::object message = py::bytes(text).attr("decode")("utf-8", "replace");
    PyErr_SetObject(py::module_::import("tilec.errors").attr(kind).ptr(), message.ptr());
  }
}

} // namespace

PYBIND11_MODULE(_simulator, module) {
  using WithoutLock = py::call_guard<py::gil_scoped_release>;
  py::register_local_exception_translator(raiseAsPython);

  py::class_<StoredTensor>(module, "Input").def(py::init(&copyIn));

  py::class_<Tensor>(module, "Output", py::buffer_protocol())
      .def_readonly("shape", &Tensor::shape)
      .def_property_readonly("type", [](const Tensor &tensor) { return nameOf(tensor.type); })
      .def_buffer(
          [](Tensor &tensor) { return py::buffer_info(tensor.as<uint8_t>(), tensor.bytes()); });

  py::class_<Package>(module, "Package")
      .def(py::init(&loadPackage))
      .def_property_readonly("entries",
                             [](const Package &package) { return entriesOf(package.executable); })
      .def_property_readonly(
          "has_state", [](const Package &package) { return !package.executable.state.empty(); })
      .def("input_names", &namesOf<&Program::inputs>)
      .def("output_names", &namesOf<&Program::outputs>);

  py::class_<Simulator>(module, "Simulator")
      .def(py::init([](const Package &package, bool check, bool pad) {
        return std::make_unique<Simulator>(package, SimulatorOptions{.check = check, .pad = pad});
      }))
      .def("run", &run, WithoutLock())
      .def("state", &stateOf, WithoutLock())
      .def("load_state", &loadState, WithoutLock())
      .def("reset", &Simulator::reset, WithoutLock());

  module.def("with_progress", [](std::string activity, const py::function &work) {
    Progress progress(std::move(activity));
    return work();
  });
}
