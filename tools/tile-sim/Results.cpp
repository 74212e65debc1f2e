#include "Results.h"

#include "tilec/Simulator/Ports.h"
#include "tilec/Support/Numbers.h"
#include "tilec/Support/Text.h"

#include <algorithm>
#include <cmath>

namespace tilec {
namespace {

/// A cosine ignores scale, so under --cosine the lengths must agree this well too.
constexpr double lengthTolerance = 0.05;

double valueAt(const Tensor &tensor, int64_t element) {
  uint64_t bits = bitsAt(tensor, element);
  return isFloat(tensor.type) ? decodeFloat(tensor.type, bits)
                              : static_cast<double>(decodeInteger(tensor.type, bits));
}

std::string valueText(const Tensor &tensor, int64_t element) {
  return isFloat(tensor.type) ? fmt::format("{:.7g}", valueAt(tensor, element))
                              : std::to_string(decodeInteger(tensor.type, bitsAt(tensor, element)));
}

bool identical(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

template <typename Agrees>
Verdict compareEach(const Tensor &got, const Tensor &want, const Agrees &agrees) {
  int64_t count = got.elements(), differing = 0, first = 0;
  for (int64_t element = 0; element < count; ++element)
    if (!agrees(element) && differing++ == 0)
      first = element;
  if (differing == 0)
    return {};
  return {false,
          fmt::format("{} of {} differ; at {} it is {}, and {} was expected", withCommas(differing),
                      countOf(count, "value"), positionText(got.shape, first),
                      valueText(got, first), valueText(want, first))};
}

Verdict compareIntegers(const Tensor &got, const StoredTensor &expected) {
  // Integers have no sign in the model, so those of one width are compared by their bits.
  bool sameWidth = sizeOf(got.type) == sizeOf(expected.tensor.type);
  Tensor want =
      sameWidth ? expected.tensor : coerce(expected, ScalarType::I64, "the expected result");
  Verdict verdict = compareEach(got, want, [&](int64_t element) {
    uint64_t a = bitsAt(got, element), b = bitsAt(want, element);
    return sameWidth ? a == b : decodeInteger(got.type, a) == decodeInteger(want.type, b);
  });
  return verdict.matches ? Verdict{true, "equal"} : verdict;
}

Verdict compareFloats(const Tensor &got, const Tensor &want, const Tolerance &tolerance) {
  bool narrow = sizeOf(got.type) < 4;
  double relative = tolerance.relative.value_or(narrow ? 1e-2 : 1e-3);
  double absolute = tolerance.absolute.value_or(narrow ? 1e-2 : 1e-4);
  double largest = 0;
  Verdict verdict = compareEach(got, want, [&](int64_t element) {
    double a = valueAt(got, element), b = valueAt(want, element);
    if (!std::isfinite(a) || !std::isfinite(b))
      return identical(a, b);
    largest = std::max(largest, std::abs(a - b));
    return std::abs(a - b) <= absolute + relative * std::abs(b);
  });
  verdict.detail += fmt::format("{}largest error {:.3g} (rtol {:g}, atol {:g})",
                                verdict.matches ? "" : "; ", largest, relative, absolute);
  return verdict;
}

Verdict compareDirections(const Tensor &got, const Tensor &want, double least) {
  double dot = 0, gotSquares = 0, wantSquares = 0;
  Verdict finite = compareEach(got, want, [&](int64_t element) {
    double a = valueAt(got, element), b = valueAt(want, element);
    if (!std::isfinite(a) || !std::isfinite(b))
      return identical(a, b);
    dot += a * b;
    gotSquares += a * a;
    wantSquares += b * b;
    return true;
  });
  if (!finite.matches)
    return finite;
  if (gotSquares == 0 || wantSquares == 0)
    return {gotSquares == wantSquares, gotSquares == wantSquares ? "equal" : "one is all zeros"};
  double cosine = dot / std::sqrt(gotSquares * wantSquares);
  double length = std::sqrt(gotSquares / wantSquares);
  return {cosine >= least && std::abs(length - 1) <= lengthTolerance,
          fmt::format("cosine {:.7f} (needs {:g}), relative length {:.4f} (needs 1 ± {:g})", cosine,
                      least, length, lengthTolerance)};
}

} // namespace

Verdict compareResult(const Tensor &got, const StoredTensor &expected, const Tolerance &tolerance) {
  const Tensor &want = expected.tensor;
  if (got.shape != want.shape || isFloat(got.type) != isFloat(want.type))
    return {false, fmt::format("it is {}, and {} was expected", typeText(got.shape, got.type),
                               typeText(want.shape, want.type))};
  if (!isFloat(got.type))
    return compareIntegers(got, expected);
  if (!tolerance.cosine)
    return compareFloats(got, want, tolerance);
  Verdict direction = compareDirections(got, want, *tolerance.cosine);
  if (!tolerance.relative && !tolerance.absolute)
    return direction;
  Verdict each = compareFloats(got, want, tolerance);
  return {direction.matches && each.matches, direction.detail + "; " + each.detail};
}

std::string summarise(const Tensor &tensor) {
  constexpr int64_t shown = 8;
  int64_t count = tensor.elements();
  std::string text = typeText(tensor.shape, tensor.type) + " [";
  for (int64_t element = 0; element < std::min(count, shown); ++element)
    text += (element ? ", " : "") + valueText(tensor, element);
  if (count <= shown)
    return text + ']';

  int64_t nans = 0;
  double least = INFINITY, most = -INFINITY, sum = 0;
  for (int64_t element = 0; element < count; ++element) {
    double value = valueAt(tensor, element);
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
  }
  text += ", …]";
  if (nans < count)
    text += fmt::format(", from {:.7g} to {:.7g}, mean {:.7g}", least, most,
                        sum / static_cast<double>(count - nans));
  return nans > 0 ? text + ", " + countOf(nans, "NaN") : text;
}

} // namespace tilec
