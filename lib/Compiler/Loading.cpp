#include "Job.h"
#include "mlir/Parser/Parser.h"

#include "tilec/Support/Files.h"
#include "tilec/Support/Limits.h"
#include "llvm/Support/SourceMgr.h"

#include <filesystem>

using namespace mlir;
namespace fs = std::filesystem;

namespace tilec {

namespace {

/// The parser recurses on brackets, so a deep enough file would overflow the stack.
void checkNesting(StringRef text, const std::string &name) {
  int64_t depth = 0, line = 1;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"')
      while (++at < text.size() && text[at] != '"' && text[at] != '\n')
        at += text[at] == '\\';
    else if (c == '/' && text.substr(at).starts_with("//"))
      at = std::min(text.find('\n', at), text.size()) - 1;
    bool isAngle = c == '<' && at + 1 < text.size() && text[at + 1] != '=';
    depth += c == '(' || c == '[' || c == '{' || isAngle;
    depth -= depth > 0 && (c == ')' || c == ']' || c == '}' || (c == '>' && text[at - 1] != '-'));
    line += at < text.size() && text[at] == '\n';
    if (depth > limits::nesting)
      throw Error(fmt::format("brackets nest more than {} deep, the limit", limits::nesting),
                  ExitCode::BadInput, fmt::format("{}:{}", name, line));
  }
}

} // namespace

Module parseModel(Job &job) {
  const std::string &path = job.options.model;
  std::string text = readTextFile(path);
  if (StringRef(text).starts_with("ML\xefR"))
    throw Error("this is MLIR bytecode, which differs between versions of MLIR\n  note: save the "
                "module as text",
                ExitCode::BadInput, job.source);
  if (StringRef(text).take_front(4096).contains('\0'))
    throw Error("this is a binary file, and a model is MLIR text, .onnx or .pt2",
                ExitCode::BadInput, job.source);
  checkNesting(text, job.source);

  std::optional<Error> first;
  ScopedDiagnosticHandler handler(&job.context, [&](Diagnostic &diagnostic) {
    std::string place = placeOf(diagnostic.getLocation());
    if (!first && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      first.emplace(printable(diagnostic.str().substr(0, 400)), ExitCode::BadInput,
                    place.empty() ? job.source : place);
    return success();
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, job.source), {});
  Module module = parseSourceFile<ModuleOp>(sources, &job.context);
  if (!module && first && StringRef(first->what()).starts_with("Dialect `"))
    throw Error(fmt::format("{}\n  note: tilec reads linalg on tensors, TOSA and tm_tensor; "
                            "convert the model to linalg first",
                            first->what()),
                ExitCode::BadInput, first->place);
  if (!module)
    throw first.value_or(Error("this is not MLIR", ExitCode::BadInput, job.source));
  return module;
}

Level levelOf(ModuleOp module) {
  Level level = Level::Linalg;
  module.walk([&](Operation *op) {
    level = std::max(level,
                     parseEnum<Level>(op->getName().getDialectNamespace()).value_or(Level::Linalg));
  });
  return level;
}

std::string weightsPathOf(const CompileOptions &options) {
  return options.weights.empty()
             ? fs::path(options.model).replace_filename("weights.safetensors").string()
             : options.weights;
}

void openWeights(Job &job, ModuleOp module) {
  const CompileOptions &options = job.options;
  if (options.withoutWeights || (options.emit && options.calibration.empty()))
    return;
  module.walk([&](graph::WeightOp weight) {
    try {
      fs::path path = weightsPathOf(options);
      std::error_code unused;
      if (!job.weights && !fs::exists(path, unused))
        fail("the weight '{}' is kept outside the model, and there is no '{}'\n  note: give "
             "--weights PATH, or plan without data with --no-weights",
             printable(weight.getKey()), path.string());
      if (!job.weights)
        job.weights.emplace(path);
      job.weights->check(weight.getKey(), elementOf(weight), shapeOf(weight));
    } catch (Error &error) {
      error.place = error.place.empty() ? placeOf(weight.getLoc()) : error.place;
      throw;
    }
  });
}

} // namespace tilec
