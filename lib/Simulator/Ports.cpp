#include "tilec/Simulator/Ports.h"

#include "tilec/Package/Package.h"
#include "tilec/Support/Log.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Support/Text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace tilec {
namespace {

bool isDynamic(const Port &port, size_t axis) {
  return std::ranges::count(port.dynamicAxes, static_cast<int64_t>(axis)) > 0;
}

std::string shapeText(const Shape &shape, const Port *port = nullptr) {
  std::string text;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    text += fmt::format("{}{}", axis ? ", " : "",
                        port && isDynamic(*port, axis) ? "?" : std::to_string(shape[axis]));
  return '[' + text + ']';
}

void checkFixedAxes(const Program &program, size_t index, const Shape &shape) {
  const Port &port = program.inputs[index];
  bool matches = shape.size() == port.shape.size();
  for (size_t axis = 0; matches && axis < shape.size(); ++axis)
    matches = shape[axis] == port.shape[axis] || isDynamic(port, axis);
  if (!matches)
    fail("{} has the shape {}, and the model takes {}",
         describePort("input", program.inputs, index), shapeText(shape),
         shapeText(port.shape, &port));
}

/// The one size that all dynamic axes of the inputs agree on, if there are any.
std::optional<int64_t> sizeOfInputs(const Program &program, std::span<const Tensor> inputs) {
  std::optional<int64_t> size;
  size_t previous = 0;
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Port &port = program.inputs[index];
    checkFixedAxes(program, index, inputs[index].shape);
    for (int64_t axis : port.dynamicAxes) {
      int64_t own = inputs[index].shape[axis] - (port.shape[axis] - program.size);
      if (size && own != *size)
        fail("every '?' takes one size, but {} with the shape {} has size {}, and {} with the "
             "shape {} has size {}",
             describePort("input", program.inputs, previous), shapeText(inputs[previous].shape),
             *size, describePort("input", program.inputs, index), shapeText(inputs[index].shape),
             own);
      size = own;
      previous = index;
    }
  }
  return size;
}

size_t programForSize(std::span<const Program> programs, int64_t size, bool pad) {
  std::optional<size_t> best;
  Shape sizes;
  for (size_t index = 0; index < programs.size(); ++index) {
    sizes.push_back(programs[index].size);
    if (sizes.back() >= size && (!best || sizes.back() < sizes[*best]))
      best = index;
  }
  if (best && (pad || sizes[*best] == size))
    return *best;
  std::string remedy = best ? fmt::format("--pad would pad them to {}, or ", sizes[*best]) : "";
  std::ranges::sort(sizes);
  fail("the inputs have size {}, and the package was compiled for {}\n  note: {}compile with "
       "--dynamic {}",
       size, fmt::join(sizes, ", "), remedy, size);
}

void checkRange(const Program &program, size_t index, const Tensor &tensor) {
  const Shape &range = program.inputs[index].range;
  if (range.empty() || isFloat(tensor.type))
    return;
  for (int64_t element = 0, count = tensor.elements(); element < count; ++element)
    if (int64_t value = decodeInteger(tensor.type, bitsAt(tensor, element));
        value < range[0] || value > range[1])
      fail("{} has the value {} at {}, and the model takes only {} to {}",
           describePort("input", program.inputs, index), value, positionText(tensor.shape, element),
           range[0], range[1]);
}

/// Whether the axis grows by one with the size. With one program, only its length can say.
bool followsSize(std::span<const Program> programs, size_t output, int64_t axis) {
  auto excess = [&](const Program &program) {
    return program.outputs[output].shape[axis] - program.size;
  };
  const Program &first = programs.front();
  if (programs.size() == 1)
    return 2 * std::abs(excess(first)) < first.size;
  return std::ranges::all_of(programs,
                             [&](const Program &other) { return excess(other) == excess(first); });
}

} // namespace

std::string describePort(std::string_view role, std::span<const Port> ports, size_t index) {
  return ports[index].name.empty() ? fmt::format("{} {}", role, index)
                                   : fmt::format("{} '{}'", role, ports[index].name);
}

ProgramChoice chooseProgram(const Executable &executable, std::span<const Tensor> inputs, bool pad,
                            std::string_view entry) {
  std::span<const Program> programs = programsOfEntry(executable, entry);
  const Program &first = programs.front();
  if (inputs.size() != first.inputs.size())
    fail("the model takes {}, and was given {}", countOf(std::ssize(first.inputs), "input"),
         inputs.size());
  ProgramChoice choice{static_cast<size_t>(&first - executable.programs.data())};
  if (std::optional<int64_t> size = sizeOfInputs(first, inputs)) {
    choice.program += programForSize(programs, *size, pad);
    choice.padding = executable.programs[choice.program].size - *size;
  }
  for (size_t index = 0; index < inputs.size(); ++index) {
    checkFixedAxes(executable.programs[choice.program], index, inputs[index].shape);
    checkRange(executable.programs[choice.program], index, inputs[index]);
  }
  return choice;
}

Shape trimmedShape(const Executable &executable, const ProgramChoice &choice, size_t output) {
  const Program &program = executable.programs[choice.program];
  const std::vector<Port> &ports = program.outputs;
  Shape shape = ports[output].shape;
  if (choice.padding == 0)
    return shape;
  for (int64_t axis : ports[output].dynamicAxes) {
    if (followsSize(programsOfEntry(executable, program.entry), output, axis))
      shape[axis] = std::max<int64_t>(shape[axis] - choice.padding, 0);
    else
      logWarning(fmt::format("axis {} of {} does not follow the inputs' size one for one, so it "
                             "keeps its padding",
                             axis, describePort("output", ports, output)));
  }
  return shape;
}

std::string positionText(const Shape &shape, int64_t element) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; element /= shape[axis])
    position[axis] = element % shape[axis];
  return shapeText(position);
}

uint64_t bitsAt(const Tensor &tensor, int64_t element) {
  uint64_t bits = 0;
  std::memcpy(&bits, tensor.data.get() + element * sizeOf(tensor.type), sizeOf(tensor.type));
  return bits;
}

} // namespace tilec
