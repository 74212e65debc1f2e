#ifndef TILEC_TEST_TARGET_RANDOMCALLS_H
#define TILEC_TEST_TARGET_RANDOMCALLS_H

#include "tilec/Target/Operands.h"

#include <random>

namespace tilec::test {

/// Well-formed calls of each kernel, with sizes up to `largest`, placed in the default target.
class RandomCalls {
public:
  RandomCalls(uint64_t seed, int64_t largest) : random(seed), largest(largest) {}

  int64_t between(int64_t least, int64_t most) { return least + random() % (most - least + 1); }

  Call next(Kernel kernel) {
    Call call{.kernel = kernel,
              .rows = between(1, std::min<int64_t>(largest, 40)),
              .width = between(1, largest)};
    describe(call);
    int64_t address = between(0, 1) ? 0x60000 : 0x80000;
    for (Access access : {Access::Read, Access::Write}) {
      auto &side = access == Access::Read ? call.reads : call.writes;
      if (kernel == Kernel::Gemm && access == Access::Write)
        address = std::max<int64_t>(roundUp(address, 0x8000), 0x80000);
      for (size_t index = 0; index < side.size(); ++index) {
        ByteRange extent = extentOf(call, access, index);
        side[index].address = roundUp(address - extent.begin, 32);
        address = side[index].address + extent.end + 64;
      }
    }
    return call;
  }

private:
  using enum ScalarType;

  template <typename T> T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  int64_t pitch(int64_t bytes, int64_t unit = 8) {
    return (roundUp(bytes, unit) + unit * between(0, 2)) * oneOf({1, 1, -1});
  }
  static Operand plain(ScalarType type) { return {.type = type}; }
  Operand column(ScalarType type) {
    return {.type = type, .strides = {sizeOf(type) * between(1, 3)}};
  }
  Operand rows(ScalarType type, int64_t width, int64_t unit = 8) {
    return {.type = type, .strides = {pitch(width * sizeOf(type), unit)}};
  }
  Operand eitherOrder(ScalarType type, const Call &call) {
    return between(0, 1) ? rows(type, call.width)
                         : Operand{.type = type, .strides = {32, pitch(32 * call.rows, 32)}};
  }

  void describeGemm(Call &call) {
    auto [in, out] = oneOf<std::pair<ScalarType, ScalarType>>(
        {{F8E4M3, F16}, {F16, F16}, {F16, F32}, {F32, F32}});
    call.inner = between(1, std::min<int64_t>(largest, 70));
    call.reads = {rows(in, call.rows * 32 / sizeOf(in), 32), plain(in)};
    call.writes = {rows(out, call.rows * panelOf(gemmMode(in, out)).width, 32)};
    if (isF8(in) && between(0, 1))
      call.reads.push_back(plain(I32));
  }

  void describeMap(Call &call) {
    call.program = parseScalarProgram(
        "a = in0:f16; b = in1:f32; c = convert(a):f32; d = div(c, b); e = index1:i32; "
        "f = lt(e, 3:i32); g = select(f, d, 0:f32); h = tanh(g); yield h, f");
    auto contiguous = [&](ScalarType type) {
      Operand operand = rows(type, call.width);
      operand.strides.push_back(sizeOf(type));
      return operand;
    };
    call.reads = {contiguous(F16), {.type = F32, .strides = {4, 0}}};
    call.writes = {contiguous(F32), contiguous(I1)};
  }

  void describeLoop(Call &call) {
    call.program = parseScalarProgram(
        "a = in0:i32; b = in1[a]:i64; c = in2:i64; d = mul(b, c); e = max(d, b); yield e");
    call.extents = {call.rows, call.width};
    call.serialLoops = 1;
    call.reads = {{.type = I32, .strides = {4 * call.width, -4}},
                  {.type = I64, .strides = {8, 0}, .positions = 5, .positionStride = 24},
                  {.type = I64, .strides = {8, 0}}};
    call.writes = {call.reads[2]};
  }

  void describeNorm(Call &call, ScalarType type) {
    call.form = static_cast<NormForm>(between(0, 4));
    call.reads = {rows(type, call.width)};
    call.writes = {rows(type, call.width)};
    if (call.form == NormForm::Moments) {
      call.writes = {column(F32), column(F32)};
      return;
    }
    if (call.form == NormForm::AddLayer)
      call.reads.push_back(rows(type, call.width));
    call.reads.insert(call.reads.end(), call.form == NormForm::Rms ? 1 : 2, plain(type));
    if (call.form == NormForm::Apply)
      call.reads.insert(call.reads.end(), 2, column(F32));
  }

  void describe(Call &call) {
    auto set = [&](std::vector<Operand> reads, std::vector<Operand> writes) {
      call.reads = std::move(reads);
      call.writes = std::move(writes);
    };
    ScalarType real = oneOf({F16, F32}), any = oneOf({I8, I16, I32, F16, F32});
    int64_t width = call.width;
    call.bytes = 8 * width;
    call.counters = {{between(0, width)}};
    switch (call.kernel) {
    case Kernel::Gemm:
      return describeGemm(call);
    case Kernel::Map:
      return describeMap(call);
    case Kernel::Loop:
      return describeLoop(call);
    case Kernel::Norm:
      return describeNorm(call, real);
    case Kernel::Gelu:
      return set({rows(F16, width), plain(F16)}, {rows(F16, width)});
    case Kernel::Softmax:
      return set({eitherOrder(real, call)}, {eitherOrder(real, call), column(F32), column(F32)});
    case Kernel::ReduceParts:
      return set({rows(any, call.bytes / sizeOf(any))}, {plain(any)});
    case Kernel::ReduceRows:
      call.combine = static_cast<Combine>(between(0, isFloat(any) ? 3 : 5));
      return set({rows(any, width)},
                 {column(isFloat(any) && call.combine == Combine::Sum ? F32 : any)});
    case Kernel::Cast:
      return set({plain(F16)}, {plain(oneOf({F32, F8E5M2}))});
    case Kernel::CastPanel:
      return set({eitherOrder(F16, call), plain(I32)}, {rows(F8E4M3, 32 * call.rows, 32)});
    case Kernel::Copy:
      call.times = {3};
      return set({{.times = {8}}}, {{.times = {-call.bytes}}});
    case Kernel::CopyStrided:
      call.bytes = width;
      return set({rows(I8, width, oneOf({1, 2, 8}))}, {rows(I8, width, 4)});
    case Kernel::Transpose:
      return set({rows(any, width)}, {rows(any, call.rows)});
    case Kernel::Fill:
      return set({}, {plain(I8)});
    case Kernel::Gather:
      call.inner = between(1, 9);
      call.bytes = 4 * width;
      return set({rows(I32, width, 4), plain(I32)}, {rows(I32, width, 4)});
    }
  }

  std::mt19937_64 random;
  int64_t largest;
};

} // namespace tilec::test

#endif // TILEC_TEST_TARGET_RANDOMCALLS_H
