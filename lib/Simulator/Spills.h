#ifndef TILEC_LIB_SIMULATOR_SPILLS_H
#define TILEC_LIB_SIMULATOR_SPILLS_H

#include "Host.h"

#include <map>

namespace tilec {

/// The values that lie on the host. Only the first process holds them. Those that are state last
/// as long as this does, and the others for one run.
class Spills {
public:
  /// With `check`, a run's own spills start as garbage.
  Spills(const Host &host, bool check);

  /// Throws unless the host has room for the program's results and its own spills.
  void requireRoomFor(const Program &program) const;
  /// The arrays of one run, by `HostGroup::subject`. The inputs have their ports' types.
  std::vector<HostArray> arraysFor(const Program &program, std::span<const Tensor> inputs) const;

  /// Of a spill that is state. Null on the other processes.
  std::byte *bytesOf(int32_t spill) const { return state[spill].data.get(); }
  /// Gives the state its initial values.
  void reset() const;

  /// Calls `run`, and if that throws, puts back the state that `noteStore` was told of.
  void undoOnFailure(const std::function<void()> &run);
  /// Comes before the store.
  void noteStore(const Program &program, const HostStep &store,
                 std::span<const int64_t> iterations);

private:
  /// Those that the program names, and that are not state.
  std::vector<int32_t> ownSpillsOf(const Program &program) const;
  void keepPages(const Tensor &spill, const ByteRange &elements);

  const Host &host;
  const std::vector<Spill> &spills;
  bool check;
  /// One for each spill.
  std::vector<Tensor> state;
  /// During `undoOnFailure`, what each overwritten page held.
  std::optional<std::map<std::byte *, std::vector<std::byte>>> keptPages;
};

} // namespace tilec

#endif // TILEC_LIB_SIMULATOR_SPILLS_H
