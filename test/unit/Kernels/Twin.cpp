#include "Twin.h"

#include "tilec/Support/Numbers.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace tilec::test {

uint64_t Memory::bits(int64_t address, ScalarType type) const {
  uint64_t value = 0;
  std::memcpy(&value, &bytes.at(address), sizeOf(type));
  return value;
}

void Memory::setBits(int64_t address, ScalarType type, uint64_t bits) {
  std::memcpy(&bytes.at(address), &bits, sizeOf(type));
  written[address] = type;
}

double Memory::number(int64_t address, ScalarType type) const {
  uint64_t value = bits(address, type);
  return isFloat(type) ? decodeFloat(type, value) : double(decodeInteger(type, value));
}

void Memory::setNumber(int64_t address, ScalarType type, double value) {
  setBits(address, type,
          isFloat(type) ? encodeFloat(type, value) : encodeInteger(type, int64_t(value)));
}

namespace {

using enum ScalarType;

/// Row-major, or in left order.
int64_t placeOf(const Operand &operand, int64_t row, int64_t column) {
  int64_t offset = column * sizeOf(operand.type);
  if (operand.strides.size() == 2)
    offset = offset / 32 * operand.strides[1] + offset % 32;
  return operand.address + offset + (operand.strides.empty() ? 0 : row * operand.strides[0]);
}

uint64_t combined(Combine combine, ScalarType type, uint64_t a, uint64_t b) {
  using enum Opcode;
  constexpr Opcode opcodes[] = {Add, Max, Min, Mul, And, Or};
  return evaluate({opcodes[static_cast<size_t>(combine)], type}, {type, type}, {a, b});
}

struct Twin {
  const Call &call;
  Memory &memory;

  double read(size_t index, int64_t row, int64_t column = 0) const {
    return memory.number(placeOf(call.reads[index], row, column), call.reads[index].type);
  }
  uint64_t readBits(int64_t row, int64_t column) const {
    return memory.bits(placeOf(call.reads[0], row, column), call.reads[0].type);
  }
  void write(size_t index, int64_t row, int64_t column, double value) const {
    memory.setNumber(placeOf(call.writes[index], row, column), call.writes[index].type, value);
  }
  void writeBits(int64_t row, int64_t column, uint64_t bits) const {
    memory.setBits(placeOf(call.writes[0], row, column), call.writes[0].type, bits);
  }
  double scale(size_t index) const {
    return std::exp2(double(call.scale) + (index < call.reads.size() ? read(index, 0) : 0));
  }
  static void each(int64_t rows, int64_t width, const auto &action) {
    for (int64_t i = 0; i < rows * width; ++i)
      action(i / width, i % width);
  }

  void gemm() const {
    ScalarType type = call.writes[0].type;
    auto [depth, width] = panelOf(gemmMode(call.reads[0].type, type));
    int64_t panels = ceilDiv(call.inner, depth);
    double factor = scale(2);
    each(call.rows, roundUp(call.width, width), [&](int64_t row, int64_t column) {
      int64_t place = placeOf(call.writes[0], column / width, row * width + column % width);
      auto sum = static_cast<float>(call.accumulate ? memory.number(place, type) : 0);
      for (int64_t panel = 0; panel < panels; ++panel) {
        int64_t weights = ((column / width * panels + panel) * width + column % width) * depth;
        for (int64_t k = 0; k < depth; ++k)
          sum = std::fma(float(read(0, panel, row * depth + k) * factor),
                         float(read(1, 0, weights + k)), sum);
        sum = static_cast<float>(decodeFloat(type, encodeFloat(type, sum)));
      }
      memory.setNumber(place, type, sum);
    });
  }

  void point(const Shape &position) const {
    std::vector<uint64_t> values;
    auto place = [&](const Operand &operand, int32_t by) {
      int64_t address = operand.address;
      for (size_t loop = 0; loop < position.size(); ++loop)
        address += position[loop] * operand.strides[loop];
      if (by < 0)
        return address;
      int64_t index = decodeInteger(call.program.instructions[by].type, values[by]);
      return address +
             std::clamp<int64_t>(index, 0, operand.positions - 1) * operand.positionStride;
    };
    for (const Instruction &instruction : call.program.instructions) {
      auto [opcode, type, args, immediate] = instruction;
      std::array<ScalarType, 3> types = {};
      std::array<uint64_t, 3> bits = {};
      for (int i = 0; i < arityOf(opcode); ++i) {
        types[i] = call.program.instructions[args[i]].type;
        bits[i] = values[args[i]];
      }
      int64_t counter = immediate < call.counters.size() ? call.counters[immediate].start : 0;
      values.push_back(
          opcode == Opcode::Input   ? memory.bits(place(call.reads[immediate], args[0]), type)
          : opcode == Opcode::Index ? encodeInteger(type, position[immediate] + counter)
                                    : evaluate(instruction, types, bits));
    }
    for (size_t i = 0; i < call.writes.size(); ++i)
      memory.setBits(place(call.writes[i], call.program.storePosition), call.writes[i].type,
                     values[call.program.results[i]]);
  }

  void loop(const Shape &extents) const {
    Shape strides = rowMajorStrides(extents), position = extents;
    for (int64_t flat = 0; flat < product(extents); ++flat) {
      for (size_t i = 0; i < extents.size(); ++i)
        position[i] = flat / strides[i] % extents[i];
      point(position);
    }
  }

  void gelu(int64_t row, int64_t column) const {
    double x = read(0, row, column) + (call.reads.size() > 1 ? read(1, 0, column) : 0);
    double u = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    write(0, row, column, x * (1 + std::tanh(u)) / 2);
  }

  void softmax(int64_t row) const {
    int64_t valid = std::min(call.counters[0].start + (call.causal ? row : 0), call.width);
    double maximum = -HUGE_VAL, sum = 0;
    for (int64_t column = 0; column < valid; ++column)
      maximum = std::max(maximum, read(0, row, column) * call.factor);
    int64_t multiple = call.writes[0].strides.size() == 2 ? 32 / sizeOf(call.writes[0].type) : 1;
    for (int64_t column = 0; column < roundUp(call.width, multiple); ++column) {
      bool live = column < valid && maximum != -HUGE_VAL;
      double value = live ? std::exp(read(0, row, column) * call.factor - maximum) : 0;
      write(0, row, column, value);
      sum += value;
    }
    write(1, row, 0, maximum);
    write(2, row, 0, sum);
  }

  void norm(int64_t row) const {
    bool adds = call.form == NormForm::AddLayer, rms = call.form == NormForm::Rms;
    auto x = [&](int64_t i) { return read(0, row, i) + (adds ? read(1, row, i) : 0); };
    double mean = 0, variance = 0;
    for (int64_t i = 0; i < call.width && !rms; ++i)
      mean += x(i) / double(call.width);
    for (int64_t i = 0; i < call.width; ++i)
      variance += std::pow(x(i) - mean, 2) / double(call.width);
    if (call.form == NormForm::Moments) {
      write(0, row, 0, mean);
      return write(1, row, 0, variance);
    }
    if (call.form == NormForm::Apply) {
      mean = read(3, row);
      variance = read(4, row);
    }
    for (int64_t i = 0; i < call.width; ++i)
      write(0, row, i,
            (x(i) - mean) / std::sqrt(variance + call.factor) * read(1 + adds, 0, i) +
                (rms ? 0 : read(2 + adds, 0, i)));
  }

  void reduceParts(int64_t column) const {
    uint64_t total = readBits(0, column);
    for (int64_t part = 1; part < call.rows; ++part)
      total = combined(call.combine, call.reads[0].type, total, readBits(part, column));
    writeBits(0, column, total);
  }

  void reduceRow(int64_t row) const {
    ScalarType type = isFloat(call.reads[0].type) ? F32 : call.reads[0].type;
    auto at = [&](int64_t i) {
      return type == F32 ? encodeFloat(F32, read(0, row, i)) : readBits(row, i);
    };
    uint64_t total = at(0);
    for (int64_t column = 1; column < call.width; ++column)
      total = combined(call.combine, type, total, at(column));
    type == F32 ? write(0, row, 0, decodeFloat(F32, total)) : writeBits(row, 0, total);
  }

  void copyBytes(int64_t rows, const auto &byteAt) const {
    each(rows, call.bytes, [&](int64_t row, int64_t byte) {
      memory.setBits(placeOf(call.writes[0], row, 0) + byte, I8, byteAt(row, byte));
    });
  }
  uint64_t byteOf(int64_t row, int64_t byte) const {
    return memory.bits(placeOf(call.reads[0], row, 0) + byte, I8);
  }

  void run() const {
    using I = int64_t;
    switch (call.kernel) {
    case Kernel::Gemm:
      return gemm();
    case Kernel::Map:
      return loop({call.rows, call.width});
    case Kernel::Loop:
      return loop(call.extents);
    case Kernel::Gelu:
      return each(call.rows, call.width, [&](I row, I column) { gelu(row, column); });
    case Kernel::Softmax:
      return each(call.rows, 1, [&](I row, I) { softmax(row); });
    case Kernel::Norm:
      return each(call.rows, 1, [&](I row, I) { norm(row); });
    case Kernel::ReduceParts:
      return each(1, call.bytes / sizeOf(call.reads[0].type), [&](I, I i) { reduceParts(i); });
    case Kernel::ReduceRows:
      return each(call.rows, 1, [&](I row, I) { reduceRow(row); });
    case Kernel::Cast:
      return each(1, call.width, [&](I, I i) {
        write(0, 0, i, read(0, 0, i) * (isF8(call.reads[0].type) ? scale(1) : 1 / scale(1)));
      });
    case Kernel::CastPanel:
      return each(call.rows, roundUp(call.width, 32), [&](I row, I i) {
        write(0, i / 32, row * 32 + i % 32, i < call.width ? read(0, row, i) / scale(1) : 0);
      });
    case Kernel::Copy:
    case Kernel::CopyStrided:
      return copyBytes(call.rows, [&](I row, I byte) { return byteOf(row, byte); });
    case Kernel::Transpose:
      return each(call.rows, call.width, [&](I i, I j) { writeBits(j, i, readBits(i, j)); });
    case Kernel::Fill:
      return copyBytes(1, [&](I, I byte) { return call.pattern >> (byte % 8 * 8) & 0xff; });
    case Kernel::Gather:
      return copyBytes(call.rows, [&](I row, I byte) {
        I held = I(read(1, 0, row)) - call.counters[0].start;
        return held >= 0 && held < call.inner ? byteOf(held, byte) : 0;
      });
    }
  }
};

} // namespace

void runTwin(const Call &call, Memory &memory) { Twin{call, memory}.run(); }

} // namespace tilec::test
