#include "Kernels/Definitions.h"

#include "tilec/Support/Limits.h"

#include <algorithm>

namespace tilec {
namespace {

void checkLoops(std::string_view what, const Shape &counts) {
  checkRange("the number of loops", std::ssize(counts), 0, limits::callLoops);
  for (int64_t count : counts)
    checkRange(what, count, 1, limits::elements);
  checkRange("the number of iterations", product(counts), 1, limits::elements);
}

void checkSizes(const Call &call) {
  checkRange("'rows'", call.rows, 1, limits::tileBytes);
  checkRange("'width'", call.width, 1, limits::tileBytes);
  checkRange("'inner'", call.inner, 1, limits::tileBytes);
  checkLoops("'times'", call.times);
  checkLoops("an extent", call.extents);
  checkRange("the number of serial loops", call.serialLoops, 0, std::ssize(call.extents));
  checkRange("'bytes'", call.bytes, 0, limits::tileBytes);
  checkRange("the number of counters", std::ssize(call.counters), 0, limits::callLoops);
}

void checkOperand(const Call &call, Access access, size_t index) try {
  const Operand &operand = operandsOf(call, access).at(index);
  definitionOf(call.kernel).checkStrides(call, access, index);
  checkRange("the number of 'times' strides", std::ssize(operand.times), 0, std::ssize(call.times));
  int64_t alignment = alignmentOf(call, operand);
  kernels::checkSteps(operand.times, call.times, alignment);
  checkRange("its address", operand.address, -limits::elements, limits::elements);
  for (int64_t address : {operand.address, extentOf(call, access, index).begin})
    if (address % alignment != 0)
      fail("at {:#x} it is not aligned to {} bytes", address, alignment);
} catch (const Error &error) {
  fail("{} {}: {}", nameOf(access), index, error.what());
}

void checkCall(const Call &call) {
  checkSizes(call);
  checkRange("the number of reads", std::ssize(call.reads), 0, limits::callOperands);
  checkRange("the number of writes", std::ssize(call.writes), 1, limits::callOperands);
  for (const auto *side : {&call.reads, &call.writes})
    if (std::ranges::count(*side, ScalarType::F64, &Operand::type) > 0)
      fail("the machine has no f64");
  definitionOf(call.kernel).checkSignature(call);
  for (Access access : {Access::Read, Access::Write})
    for (size_t index = 0; index < operandsOf(call, access).size(); ++index)
      checkOperand(call, access, index);
}

} // namespace

void verify(const Call &call) {
  try {
    checkCall(call);
  } catch (const Error &error) {
    fail("{}: {}", nameOf(call.kernel), error.what());
  }
}

} // namespace tilec
