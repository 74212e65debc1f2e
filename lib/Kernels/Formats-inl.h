// How a vector of each float type is read from memory as f32, and written back.
// Highway includes this once for each target, so the guard toggles.
#if defined(TILEC_LIB_KERNELS_FORMATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEC_LIB_KERNELS_FORMATS_INL_H
#undef TILEC_LIB_KERNELS_FORMATS_INL_H
#else
#define TILEC_LIB_KERNELS_FORMATS_INL_H
#endif

#include "Vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilec::HWY_NAMESPACE {

struct F32Format {
  static constexpr int64_t size = 4;

  HWY_INLINE Floats read(const std::byte *from) const {
    return load(reinterpret_cast<const float *>(from));
  }
  HWY_INLINE void write(Floats value, std::byte *to) const {
    store(value, reinterpret_cast<float *>(to));
  }
};

struct F16Format {
  static constexpr int64_t size = 2;

  HWY_INLINE Floats read(const std::byte *from) const {
    return fromHalves(hn::LoadU(u16, reinterpret_cast<const uint16_t *>(from)));
  }
  HWY_INLINE void write(Floats value, std::byte *to) const {
    writeInRange(saturateHalf(value), to);
  }
  HWY_INLINE void writeInRange(Floats value, std::byte *to) const {
    hn::StoreU(toHalves(value), u16, reinterpret_cast<uint16_t *>(to));
  }
};

struct BF16Format {
  static constexpr int64_t size = 2;

  HWY_INLINE Floats read(const std::byte *from) const {
    Halves bits = hn::LoadU(u16, reinterpret_cast<const uint16_t *>(from));
    return hn::BitCast(f32, hn::ShiftLeft<16>(hn::PromoteTo(i32, bits)));
  }
  HWY_INLINE void write(Floats value, std::byte *to) const {
    Integers bits = hn::BitCast(i32, hn::IfThenElse(hn::IsNaN(value), splat(NAN), value));
    Integers odd = hn::ShiftRight<16>(bits) & splatBits(1);
    Integers rounded = hn::ShiftRight<16>(bits + odd + splatBits(0x7fff));
    hn::StoreU(hn::DemoteTo(i16, rounded), i16, reinterpret_cast<int16_t *>(to));
  }
};

/// A value is its code × 2^scale.
template <int MantissaBits, int Bias, int Largest> class F8Format {
public:
  static constexpr int64_t size = 1;

  explicit F8Format(int scale) : scale(scale) {}

  HWY_INLINE Floats read(const std::byte *from) const {
    auto codes = hn::LoadU(i8, reinterpret_cast<const int8_t *>(from));
    if constexpr (MantissaBits == 3)
      return rebias(asHalves(i16, hn::PromoteTo(i16, codes)));
    else
      return readFields(hn::PromoteTo(i32, codes));
  }

  /// Two vectors of codes share their integer steps.
  HWY_INLINE void readTwo(const std::byte *from, Floats &first, Floats &second) const
    requires(MantissaBits == 3)
  {
    hn::Repartition<int16_t, FloatTag> both;
    auto codes =
        hn::LoadU(hn::Rebind<int8_t, decltype(both)>(), reinterpret_cast<const int8_t *>(from));
    auto halves = asHalves(both, hn::PromoteTo(both, codes));
    first = rebias(hn::LowerHalf(i16, halves));
    second = rebias(hn::UpperHalf(i16, halves));
  }

  HWY_INLINE void write(Floats value, std::byte *to) const {
    Floats magnitude = hn::Min(hn::Abs(value) * powerOfTwo(-scale), splat(Largest));
    // Adding a number whose last place is one step of the format rounds, and counts the steps.
    Integers leastNormal = splatBits((128 - Bias) << 23);
    Integers binade = hn::Max(hn::BitCast(i32, magnitude) & splatBits(0x7f800000), leastNormal);
    Integers anchor = binade + splatBits((23 - MantissaBits) << 23);
    Integers steps = hn::BitCast(i32, magnitude + hn::BitCast(f32, anchor)) - anchor;
    Integers code = steps + hn::ShiftRight<23 - MantissaBits>(binade - leastNormal);

    Integers sign = hn::BroadcastSignBit(hn::BitCast(i32, value)) & splatBits(0x80);
    code = hn::IfThenZeroElse(code == hn::Zero(i32), code | sign);
    code = hn::IfThenElse(hn::RebindMask(i32, hn::IsNaN(value)), splatBits(0x80), code);
    hn::StoreU(hn::DemoteTo(u8, code), u8, reinterpret_cast<uint8_t *>(to));
  }

private:
  static HWY_INLINE Floats powerOfTwo(int exponent) {
    return hn::BitCast(f32, splatBits((127 + exponent) << 23));
  }

  /// With four exponent bits, a code moved into an f16 is right but for the bias.
  template <typename Tag> static HWY_INLINE hn::Vec<Tag> asHalves(Tag tag, hn::Vec<Tag> codes) {
    auto bits = hn::AndNot(hn::Set(tag, 0x4000), hn::ShiftLeft<7>(codes));
    return bits | hn::VecFromMask(tag, bits == hn::SignBit(tag));
  }
  HWY_INLINE Floats rebias(hn::Vec<decltype(i16)> halves) const {
    return fromHalves(hn::BitCast(u16, halves)) * powerOfTwo(15 - Bias + scale);
  }

  HWY_INLINE Floats readFields(Integers codes) const {
    Integers fields = codes & splatBits(0x7f);
    Integers normal = hn::ShiftLeft<23 - MantissaBits>(fields) + splatBits((127 - Bias) << 23);
    Floats subnormal = hn::ConvertTo(f32, fields) * powerOfTwo(1 - Bias - MantissaBits);
    Integers bits =
        hn::IfThenElse(fields < splatBits(1 << MantissaBits), hn::BitCast(i32, subnormal), normal);
    bits = bits | hn::VecFromMask(i32, codes == splatBits(-128));
    return hn::CopySignToAbs(hn::BitCast(f32, bits), hn::BitCast(f32, codes)) * powerOfTwo(scale);
  }

  int scale;
};

template <typename Action> HWY_INLINE void withFormat(ScalarType type, int scale, Action action) {
  switch (type) {
  case ScalarType::F8E4M3:
    return action(F8Format<3, 8, 240>(scale));
  case ScalarType::F8E5M2:
    return action(F8Format<2, 16, 57344>(scale));
  case ScalarType::F16:
    return action(F16Format());
  case ScalarType::BF16:
    return action(BF16Format());
  default:
    return action(F32Format());
  }
}

/// These two touch only the first `count` values, of at most a vector.
template <typename Format>
HWY_INLINE Floats readSome(Format format, const std::byte *from, int64_t count) {
  if (count == lanes)
    return format.read(from);
  if (count == 1) {
    // A constant length lets the value stay in a register.
    alignas(64) std::byte single[lanes * Format::size] = {};
    std::memcpy(single, from, Format::size);
    return format.read(single);
  }
  alignas(64) std::byte staged[lanes * Format::size] = {};
  std::memcpy(staged, from, count * Format::size);
  return format.read(staged);
}

template <typename Format>
HWY_INLINE void writeSome(Format format, Floats value, std::byte *to, int64_t count) {
  if (count == lanes)
    return format.write(value, to);
  alignas(64) std::byte staged[lanes * Format::size];
  format.write(value, staged);
  if (count == 1)
    std::memcpy(to, staged, Format::size);
  else
    std::memcpy(to, staged, count * Format::size);
}

} // namespace tilec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif // TILEC_LIB_KERNELS_FORMATS_INL_H
