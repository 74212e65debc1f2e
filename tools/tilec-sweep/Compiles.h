#ifndef TILEC_TOOLS_SWEEP_COMPILES_H
#define TILEC_TOOLS_SWEEP_COMPILES_H

#include "Points.h"

#include <map>

/// Each point is one run of the program `tilec`, so its figures are those of a single compile, and
/// its failure is its own.
namespace tilec::sweeping {

/// What the compiles of all points have in common.
struct Recipe {
  std::string compiler, model;
  /// By flag: the files and folders that it reads, and the names of what it writes for each point.
  std::map<std::string, std::string> inputs, outputs;
  /// The flags that name no file.
  std::vector<std::string> flags;

  /// Without the outputs.
  std::vector<std::string> command() const;
};

struct Attempt {
  /// As `ProcessResult::status`.
  int status = 0;
  /// What the compiler printed, and what it wrote for `--stats`, if anything.
  std::string log, stats;
  /// Where its files are, relative to the sweep's folder.
  std::string folder;
  /// Whether an earlier run had finished it.
  bool isReused = false;

  /// Whether the compiler found out if the model fits.
  bool isAnswer() const;
};

/// Compiles the points, one for each thread at a time. A point's folder is named after a hash of
/// all that decides its result, and a point whose folder holds an answer is not compiled again.
std::vector<Attempt> compileAll(const Recipe &recipe, std::span<const Point> points,
                                const std::string &folder);

} // namespace tilec::sweeping

#endif // TILEC_TOOLS_SWEEP_COMPILES_H
