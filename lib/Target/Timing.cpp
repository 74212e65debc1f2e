#include "tilec/Target/Timing.h"

#include "tilec/Target/Elements.h"
#include "tilec/Target/Workload.h"

namespace tilec::timing {
namespace {

/// Work is dealt to six workers, and takes as long as the one with most.
constexpr int64_t wholeRounds(int64_t items) { return 6 * ceilDiv(items, 6); }

int64_t lanes(ScalarType type) {
  return type == ScalarType::F16 ? 4 : type == ScalarType::F32 ? 2 : 1;
}

/// The price of one operation on one vector of `lanes` values.
int64_t slots(const PricedOp &op) {
  struct Slots {
    int64_t f16, f32, i32;
  };
  constexpr Slots byClass[] = {{1, 1, 5},    {2, 1, 5},      {7, 5, 5},      {3, 5, 32},
                               {3, 11, 32},  {5, 11, 32},    {22, 9, 32},    {19, 8, 290},
                               {63, 81, 32}, {99, 4600, 32}, {1300, 622, 32}};
  const Slots &row = byClass[static_cast<size_t>(op.kind)];
  if (isFloat(op.type))
    return op.type == ScalarType::F16 ? row.f16 : row.f32;
  return op.type == ScalarType::I64 ? 2 * row.i32 : row.i32;
}

int64_t map(const Call &call) {
  int64_t step = -1;
  for (ScalarType type : streamsOf(call))
    step += ceilDiv(sizeOf(type), 2);
  for (const PricedOp &op : pricedOps(call.program))
    step += slots(op) * 4 / lanes(op.type);
  step = std::max<int64_t>(step, 3);
  int64_t shared = checkedMul(call.rows, 234 + 6 * step * ceilDiv(call.width, 24)) - 234;
  int64_t rowEach = checkedMul(wholeRounds(call.rows), 12 + step * ceilDiv(call.width, 4));
  return checkedAdd(504, std::min(shared, rowEach));
}

int64_t loop(const Call &call) {
  LoopWorkload workload = workloadOf(call);
  int64_t iteration = 4 * workload.accesses;
  for (const PricedOp &op : pricedOps(call.program))
    iteration += slots(op);
  return checkedAdd(
      504, checkedMul(checkedMul(wholeRounds(workload.parallel), workload.serial), iteration));
}

int64_t gelu(int64_t rows, int64_t width) { return 222 + rows * (228 + 90 * ceilDiv(width, 24)); }

int64_t softmax(ScalarType type, int64_t rows, int64_t width) {
  int64_t panels = ceilDiv(width, 16) * sizeOf(type) / 2;
  int64_t cycles = 240 + wholeRounds(rows) * (28 + 41 * panels);
  if (width >= 128)
    cycles = std::min(cycles, 420 + 6 * ceilDiv(rows, 2) * (124 + 41 * ceilDiv(panels, 3)));
  return cycles + 11 * rows * panels;
}

int64_t norm(NormForm form, ScalarType type, int64_t rows, int64_t width) {
  struct Cycles {
    int64_t perCall, perRow, per24;
  };
  constexpr Cycles byForm[] = {
      {132, 1416, 108}, {132, 1476, 141}, {132, 855, 102}, {126, 1122, 36}, {732, 456, 72}};
  auto [perCall, perRow, per24] = byForm[static_cast<size_t>(form)];
  int64_t step = per24 * sizeOf(type) / 2;
  return perCall + std::min(rows * (perRow + step * ceilDiv(width, 24)),
                            ceilDiv(rows, 6) * (perRow + step * ceilDiv(width, 4)));
}

int64_t reduceRows(Combine combine, ScalarType type, int64_t rows, int64_t width) {
  int64_t step = !isFloat(type) || combine > Combine::Min ? 7 : combine == Combine::Sum ? 1 : 2;
  return 300 + std::min(rows * (561 + 6 * step * ceilDiv(width, 6 * lanes(type))),
                        wholeRounds(rows) * (40 + step * ceilDiv(width, lanes(type))));
}

int64_t cast(int64_t bytes, bool sameElement) {
  return 700 + (sameElement ? 12 : 6) * ceilDiv(bytes, 48);
}

int64_t castPanel(int64_t rows, int64_t width, bool sameElement) {
  int64_t panels = ceilDiv(width, 32), step = sameElement ? 72 : 48;
  if (rows <= 32 && panels >= 6)
    return 700 + ceilDiv(panels, 6) * (350 + step * rows);
  return 700 + panels * (590 + step * ceilDiv(rows, 6));
}

int64_t gather(int64_t rows, int64_t bytes) {
  return 300 + std::max(48 * rows, wholeRounds(rows) * (19 + 2 * ceilDiv(bytes, 4)));
}

/// An offset, into a buffer or into nothing yet, is below any real address.
bool isPlaced(const Target &target, const Operand &operand) {
  return operand.buffer < 0 && operand.address >= target.memoryBase;
}

bool hasSlowWeights(const Target &target, const Call &call) {
  return isPlaced(target, call.reads.at(1)) &&
         extentOf(call, Access::Read, 1).begin < target.region1Base;
}

bool sharesElement(const Target &target, const Call &call) {
  return isPlaced(target, call.reads.at(0)) && isPlaced(target, call.writes.at(0)) &&
         ElementMap(target).share(extentOf(call, Access::Read, 0),
                                  extentOf(call, Access::Write, 0));
}

int64_t once(const Target &target, const Call &call) {
  switch (call.kernel) {
  case Kernel::Gemm:
    return gemm(target, modeOf(call), call.rows, call.inner, call.width,
                hasSlowWeights(target, call));
  case Kernel::Map:
    return map(call);
  case Kernel::Loop:
    return loop(call);
  case Kernel::Gelu:
    return gelu(call.rows, call.width);
  case Kernel::Softmax:
    return softmax(call.reads.at(0).type, call.rows, call.width);
  case Kernel::Norm:
    return norm(call.form, call.reads.at(0).type, call.rows, call.width);
  case Kernel::ReduceParts:
    return reduceParts(call.rows, call.bytes);
  case Kernel::ReduceRows:
    return reduceRows(call.combine, pricedType(call.reads.at(0).type), call.rows, call.width);
  case Kernel::Cast:
    return cast(castBytes(call), sharesElement(target, call));
  case Kernel::CastPanel:
    return castPanel(call.rows, call.width, sharesElement(target, call));
  case Kernel::Copy:
    return copy(call.bytes);
  case Kernel::CopyStrided:
    return copyStrided(call.rows, call.bytes, copyWord(call));
  case Kernel::Transpose:
    return transpose(sizeOf(call.reads.at(0).type), call.rows, call.width);
  case Kernel::Fill:
    return fill(call.bytes);
  case Kernel::Gather:
    return gather(call.rows, call.bytes);
  }
  fail("the machine has no kernel number {}", static_cast<int>(call.kernel));
}

constexpr int64_t gemmSetUp = 420;

struct MatrixUnit {
  int64_t perRow, perPanel, leastPerPanel;
};

MatrixUnit matrixUnit(GemmMode mode) {
  return mode == GemmMode::F32 ? MatrixUnit{8, 200, 340} : MatrixUnit{4, 157, 193};
}

} // namespace

int64_t call(const Target &target, const Call &call) {
  return checkedMul(product(call.times), once(target, call));
}

int64_t gemm(const Target &target, GemmMode mode, int64_t rows, int64_t inner, int64_t columns,
             bool slowWeights) {
  return gemmSetUp +
         atRate(gemm(mode, rows, inner, columns, slowWeights) - gemmSetUp, target.matrixUnitScale);
}

int64_t gemm(GemmMode mode, int64_t rows, int64_t inner, int64_t columns, bool slowWeights) {
  auto [perRow, perPanel, leastPerPanel] = matrixUnit(mode);
  int64_t panels = ceilDiv(inner, panelOf(mode).depth) * ceilDiv(columns, panelOf(mode).width);
  return gemmSetUp + checkedMul(panels, std::max(perRow * rows + perPanel, leastPerPanel) +
                                            (slowWeights ? 32 : 0));
}

double peakRate(const Target &target, GemmMode mode) {
  return static_cast<double>(peakRate(mode)) * target.matrixUnitScale;
}

int64_t peakRate(GemmMode mode) {
  return panelOf(mode).depth * panelOf(mode).width / matrixUnit(mode).perRow;
}

int64_t reduceParts(int64_t parts, int64_t bytes) {
  return 282 + 6 * ceilDiv(bytes, 96) * (9 + 2 * parts);
}

int64_t copy(int64_t bytes) { return 288 + 12 * ceilDiv(bytes, 48); }

int64_t copyStrided(int64_t rows, int64_t bytes, int64_t word) {
  return 410 + wholeRounds(rows) * (6 + (word >= 4 ? 2 : 8) * ceilDiv(bytes, word));
}

int64_t transpose(int64_t elementBytes, int64_t rows, int64_t width) {
  return 300 + (elementBytes == 2 ? 360 : 720) * ceilDiv(rows, 12) * ceilDiv(width, 16);
}

int64_t fill(int64_t bytes) { return 216 + 6 * ceilDiv(bytes, 48); }

int64_t link(const Target &target, int64_t bytes, int64_t hops) {
  return 900 + target.linkLatencyCycles * hops + ceilDiv(bytes, target.linkBytesPerCycle);
}

int64_t host(const Target &target, int64_t chipBytes, int64_t tileBytes) {
  __int128 rate = target.hostBytesPerSecond;
  return hostLatencyOf(target) * ceilDiv(tileBytes, 4096) +
         static_cast<int64_t>((__int128{chipBytes} * target.clockHz + rate - 1) / rate);
}

} // namespace tilec::timing
