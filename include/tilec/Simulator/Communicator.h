#ifndef TILEC_SIMULATOR_COMMUNICATOR_H
#define TILEC_SIMULATOR_COMMUNICATOR_H

#include <cstddef>
#include <memory>
#include <vector>

namespace tilec {

/// How the processes that share one simulation reach each other.
class Communicator {
public:
  /// One for each rank.
  using Messages = std::vector<std::vector<std::byte>>;

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Sends outgoing[r] to each rank r, and fills incoming[r], which already has the size of what
  /// that rank sends. Empty messages are not sent.
  virtual void exchange(const Messages &outgoing, Messages &incoming) = 0;
};

/// The processes that `mpirun` started.
class ProcessGroup : public Communicator {
public:
  /// Each process calls this once, before its first exchange, with the exit code that it has come
  /// to, or 0. Returns the lowest rank that failed, or -1, and sets `code` to that rank's.
  virtual int agree(int &code) = 0;

  /// Ends every process, for a failure after `agree`.
  virtual void abort(int code) = 0;
};

/// Null unless this process is one of several under `mpirun`. Only then is MPI loaded.
std::unique_ptr<ProcessGroup> joinMpiJob();

} // namespace tilec

#endif // TILEC_SIMULATOR_COMMUNICATOR_H
