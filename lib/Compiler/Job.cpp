#include "Job.h"

#include "mlir/IR/Verifier.h"
#include "tilec/Compiler/Passes.h"
#include "tilec/Support/Log.h"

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
  Stopwatch watch;
  run();
  auto entry = llvm::find_if(seconds, [&](const auto &known) { return known.first == name; });
  (entry == seconds.end() ? seconds.emplace_back(name, 0) : *entry).second += watch.seconds();
  logInfo(fmt::format("{}: {}", name, humanSeconds(watch.seconds())));
}

void Job::verify(ModuleOp module) {
  std::optional<Error> first;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!first)
      first.emplace(diagnostic.str(), ExitCode::BadInput, placeOf(diagnostic.getLocation()));
    return success();
  });
  if (failed(mlir::verify(module)))
    throw first.value_or(Error("the module does not verify"));
}

} // namespace tilec
