#include "Job.h"

#include "tilec/Compiler/Passes.h"
#include "tilec/Support/Log.h"

#include <numeric>

using namespace mlir;

namespace tilec {

std::span<const std::string_view> enumNames(Level) {
  static constexpr std::string_view names[] = {"linalg", "graph", "mid", "tile", "exchange"};
  return names;
}

Job::Job(CompileOptions given)
    : options(std::move(given)), context(MLIRContext::Threading::DISABLED) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // An unknown op is then refused by name, with all the others, and not at the first by the parser.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);
}

void Job::stage(const std::string &name, function_ref<void()> run) {
  if (isTrial)
    return run();
  Progress progress(name);
  auto counted = [&] {
    return std::accumulate(seconds.begin(), seconds.end(), 0.0,
                           [](double sum, const auto &stage) { return sum + stage.second; });
  };
  double before = counted();
  Stopwatch watch;
  run();
  double own = watch.seconds() - (counted() - before);
  auto entry = llvm::find_if(seconds, [&](const auto &known) { return known.first == name; });
  (entry == seconds.end() ? seconds.emplace_back(name, 0) : *entry).second += own;
  logInfo(fmt::format("{}: {}", name, humanSeconds(own)));
}

} // namespace tilec
