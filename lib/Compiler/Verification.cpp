#include "Job.h"
#include "tilec/Dialect/Graph/Builder.h"
#include "tilec/Dialect/Graph/Interpreter.h"
#include "tilec/Dialect/Graph/Transforms.h"
#include "tilec/Evaluator/Compare.h"
#include "tilec/Package/Package.h"
#include "tilec/Simulator/Simulator.h"
#include "tilec/Support/Log.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tilec {

namespace {

constexpr double largestF16 = 65504;
/// Only a mask holds numbers this large, and it masks as well once saturated.
constexpr double maskMagnitude = 1e30;

/// One operation or result, at its worst over the samples.
struct Row {
  Comparison worst;
  std::string type;
  bool isCompared = false, isMask = false, isF8 = false;
  /// Whether the model as written reads or writes numbers there that f16 cannot hold.
  bool exceedsF16 = false;
  double agreement = 0;

  void add(const Comparison &next) {
    worst = {std::min(worst.cosine, next.cosine), std::max(worst.largestError, next.largestError),
             worst.saturated + next.saturated};
    agreement += next.argmaxAgreement;
  }
  /// f8 costs every product a little, so there only a steep fall counts.
  bool isWrong(double cosineBefore) const {
    return isCompared && !isMask &&
           ((worst.saturated && exceedsF16) || worst.cosine < std::min(0.995, cosineBefore - 0.02));
  }
};

using Rows = llvm::MapVector<std::string, Row, std::map<std::string, unsigned>>;

/// Returns the results of the model as written.
std::vector<Tensor> compareOperations(Job &job, const std::vector<Tensor> &sample, Rows &rows) {
  auto resultsOf = [&](const Module &module) {
    return programFor(sample, *module, firstEntryOf(*module)).front().back().getOperands();
  };
  // An op in a repeat is compared in its first iteration.
  llvm::StringMap<std::pair<Tensor, double>> reference;
  llvm::StringSet<> seen;
  auto record = [&](Operation *op, std::span<const TensorView> operands,
                    std::span<const Tensor> results) {
    if (graph::nameOf(op).empty() || reference.contains(graph::nameOf(op)))
      return;
    double largest = largestMagnitude(results[0]);
    for (const TensorView &operand : operands)
      if (double size = isFloat(operand.source.type) ? largestMagnitude(operand.source) : 0;
          size < maskMagnitude)
        largest = std::max(largest, size);
    reference[graph::nameOf(op)] = {results[0], largest};
  };
  std::vector<Tensor> expected =
      graph::Interpreter{job.weightStore(), sample, record}.run(resultsOf(job.asWritten));

  auto check = [&](Operation *op, std::span<const TensorView> operands,
                   std::span<const Tensor> results) {
    const Tensor &got = results[0];
    if (graph::nameOf(op).empty() || !isFloat(got.type) || !seen.insert(graph::nameOf(op)).second)
      return;
    Row &row = rows[graph::nameOf(op).str()];
    row.isF8 = isF8(got.type) || (!operands.empty() && isF8(operands[0].source.type));
    row.type = row.isF8 ? "f8" : nameOf(got.type);
    auto [want, largest] = reference.lookup(graph::nameOf(op));
    reference.erase(graph::nameOf(op));
    row.isCompared = want.data && want.shape == got.shape;
    row.isMask = largest >= maskMagnitude;
    row.exceedsF16 |= largest > largestF16 && !row.isMask;
    row.add(compare(got, !row.isCompared ? got : row.isMask ? convert(want, got.type) : want));
  };
  graph::Interpreter{job.weightStore(), sample, check}.run(resultsOf(job.asCompiled));
  return expected;
}

void printOperations(const Rows &rows) {
  size_t width = 9;
  for (const auto &[name, row] : rows)
    width = std::max(width, name.size());
  fmt::print("\n{:<{}}  type    cosine  largest error  saturated\n", "operation", width);
  const std::pair<std::string, Row> *firstWrong = nullptr;
  double cosineBefore = 1;
  for (const auto &entry : rows) {
    const auto &[name, row] = entry;
    firstWrong = !firstWrong && row.isWrong(cosineBefore) ? &entry : firstWrong;
    cosineBefore = row.isCompared ? std::min(cosineBefore, row.worst.cosine) : cosineBefore;
    std::string figures =
        row.isCompared ? fmt::format("{:8.6f}  {:13.3g}", row.worst.cosine, row.worst.largestError)
                       : "";
    fmt::print("{:<{}}  {:<4}  {:23}  {:9}{}\n", printable(name), width, row.type, figures,
               row.worst.saturated,
               firstWrong == &entry                ? "  <- first to go wrong"
               : row.isMask && row.worst.saturated ? "  (a mask: harmless)"
                                                   : "");
  }
  if (!firstWrong)
    return fmt::print("\nNo operation goes wrong.\n");

  PlanFile mend;
  for (const auto &[name, row] : llvm::make_range(firstWrong, &rows.back() + 1))
    if (row.exceedsF16 || name == firstWrong->first)
      mend.entries.push_back({name, row.isF8 && !row.exceedsF16 ? Precision::F16 : Precision::F32});
  fmt::print("\n'{}' is the first to go wrong. To widen it, give this to --plan:\n{}",
             printable(firstWrong->first), toJson(mend));
}

} // namespace

void verifyNumbers(Job &job) {
  const Samples &samples = job.samplesToVerify;
  Simulator simulator(loadPackage(job.options.output));
  const std::vector<Port> &ports = simulator.executable().programs[0].outputs;
  Progress progress("verifying", std::ssize(samples));
  Rows operations;
  std::vector<Row> results(ports.size());
  for (const std::vector<Tensor> &sample : samples) {
    std::vector<Tensor> expected = compareOperations(job, sample, operations),
                        got = simulator.run(sample, {simulator.executable().programs[0].entry})
                                  .outputs;
    simulator.reset();
    for (auto [row, a, b] : llvm::zip(results, got, expected))
      row.add(compare(a, b));
    progress.advance();
  }

  printOperations(operations);
  fmt::print("\nFrom the simulator, at worst over {}:\n", countOf(std::ssize(samples), "sample"));
  for (auto [port, row] : llvm::zip(ports, results))
    fmt::print("  {}: cosine {:.6f}, largest error {:.3g}; the largest value along the last axis "
               "agrees in {:.1f}% of rows\n",
               printable(port.name), row.worst.cosine, row.worst.largestError,
               100 * row.agreement / double(samples.size()));
}

} // namespace tilec
