#include "Arguments.h"

#include "tilec/Formats/TensorFile.h"
#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Text.h"

#include <algorithm>

namespace tilec {
namespace {

std::string listPorts(std::span<const Port> ports) {
  std::string text;
  for (size_t index = 0; index < ports.size(); ++index)
    text += fmt::format("\n  note: {} is '{}', {}", index, ports[index].name,
                        typeText(ports[index].shape, ports[index].type));
  return text;
}

class Binder {
public:
  Binder(std::span<const Port> ports, std::string_view role)
      : ports(ports), role(role), bound(ports.size()) {}

  void add(const std::string &argument) {
    size_t equals = argument.find('=');
    std::error_code ignored;
    if (equals == std::string::npos || std::filesystem::exists(argument, ignored))
      addFile(argument);
    else
      addNamed(argument.substr(0, equals), argument.substr(equals + 1));
  }

  std::vector<std::optional<GivenTensor>> finish() {
    for (GivenTensor &tensor : unnamed) {
      auto vacant = std::ranges::find_if(bound, [](const auto &slot) { return !slot; });
      if (vacant == bound.end())
        fail("'{}' is one file too many: the model has {}{}", tensor.file,
             countOf(std::ssize(ports), role), listPorts(ports));
      *vacant = std::move(tensor);
    }
    return std::move(bound);
  }

private:
  /// "arr_0" is what numpy calls the first array that has no name.
  std::optional<size_t> find(const std::string &name) const {
    if (auto port = std::ranges::find(ports, name, &Port::name);
        port != ports.end() && !name.empty())
      return port - ports.begin();
    for (size_t index = 0; index < ports.size(); ++index)
      if (name == std::to_string(index) || name == fmt::format("{}_{}", role, index) ||
          name == fmt::format("arr_{}", index))
        return index;
    return std::nullopt;
  }

  void bind(size_t index, GivenTensor tensor) {
    if (const std::optional<GivenTensor> &earlier = bound[index])
      fail("{} is given twice, by '{}' and by '{}'", describePort(role, ports, index),
           earlier->file, tensor.file);
    bound[index] = std::move(tensor);
  }

  void addNamed(const std::string &name, const std::string &file) {
    std::optional<size_t> index = find(name);
    if (!index)
      fail("the model has no {} '{}'{}", role, name, listPorts(ports));
    std::vector<StoredTensor> tensors = readTensors(file);
    auto chosen = std::ranges::find_if(tensors, [&](const StoredTensor &tensor) {
      return tensors.size() == 1 || find(tensor.name) == index;
    });
    if (chosen == tensors.end())
      fail("'{}' holds {}, and none is called '{}'", file, countOf(std::ssize(tensors), "tensor"),
           name);
    bind(*index, {std::move(*chosen), file});
  }

  void addFile(const std::string &file) {
    std::vector<StoredTensor> tensors = readTensors(file);
    if (tensors.size() == 1 && (!find(tensors[0].name) || tensors[0].name == "arr_0")) {
      unnamed.push_back({std::move(tensors[0]), file});
      return;
    }
    std::string unknown;
    bool anyKnown = false;
    for (StoredTensor &tensor : tensors) {
      if (std::optional<size_t> index = find(tensor.name)) {
        bind(*index, {std::move(tensor), file});
        anyKnown = true;
      } else if (unknown.size() < 200) {
        unknown += fmt::format("{}'{}'", unknown.empty() ? "" : ", ", printable(tensor.name));
      }
    }
    if (!anyKnown && !ports.empty())
      fail("no key of '{}' names an {} of the model; it has {}{}", file, role,
           unknown.empty() ? "none" : unknown, listPorts(ports));
    if (!unknown.empty())
      logWarning(
          fmt::format("'{}' also holds {}, which the model has no {} for", file, unknown, role));
  }

  std::span<const Port> ports;
  std::string_view role;
  std::vector<std::optional<GivenTensor>> bound;
  std::vector<GivenTensor> unnamed;
};

} // namespace

std::vector<std::optional<GivenTensor>> readForPorts(std::span<const std::string> arguments,
                                                     std::span<const Port> ports,
                                                     std::string_view role) {
  Binder binder(ports, role);
  for (const std::string &argument : arguments)
    binder.add(argument);
  return binder.finish();
}

std::vector<Tensor> readInputs(std::span<const std::string> arguments,
                               std::span<const Port> ports) {
  std::vector<Tensor> inputs;
  for (const std::optional<GivenTensor> &given : readForPorts(arguments, ports, "input")) {
    size_t index = inputs.size();
    std::string what = describePort("input", ports, index);
    if (!given)
      fail("{} is missing: the model takes {}, each by --input{}", what,
           countOf(std::ssize(ports), "input"), listPorts(ports));
    inputs.push_back(
        coerce(given->stored, ports[index].type, fmt::format("{} ({})", what, given->file)));
  }
  return inputs;
}

} // namespace tilec
