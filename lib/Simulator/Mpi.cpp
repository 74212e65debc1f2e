// Linking MPI would slow every start, and make it a dependency of every installation. So the
// library is opened only under mpirun, through the binary interface that MPICH and its relatives
// share.

#include "tilec/Simulator/Communicator.h"
#include "tilec/Support/Error.h"

#include <algorithm>
#include <cstdlib>

#ifdef TILEC_HAS_MPI_HEADER
#define MPICH_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#include <dlfcn.h>
#include <mpi.h>
#endif

namespace tilec {
namespace {

bool namesSeveral(const char *variable) {
  const char *value = std::getenv(variable);
  return value && std::strtol(value, nullptr, 10) > 1;
}

#ifdef MPICH_VERSION

void *openLibrary() {
  for (const char *name : {"libmpich.so.12", "libmpi.so.12"})
    if (void *library = dlopen(name, RTLD_NOW | RTLD_GLOBAL))
      return library;
  fail("this process was started by mpirun, but MPICH cannot be loaded: {}", dlerror());
}

#define TILEC_MPI(function) lookUp<decltype(&(function))>(#function)

/// MPI's own handler ends the job on any error, so no result needs checking.
class MpiJob final : public ProcessGroup {
public:
  MpiJob() {
    int provided = 0;
    TILEC_MPI(MPI_Init_thread)(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    TILEC_MPI(MPI_Comm_rank)(MPI_COMM_WORLD, &ownRank);
    TILEC_MPI(MPI_Comm_size)(MPI_COMM_WORLD, &ranks);
  }
  ~MpiJob() override { finalize(); }

  int rank() const override { return ownRank; }
  int size() const override { return ranks; }

  void exchange(const Messages &outgoing, Messages &incoming) override {
    std::vector<MPI_Request> requests;
    auto post = [&](auto start, auto &message, int peer) {
      // A count is an int.
      constexpr size_t longest = size_t{1} << 30;
      for (size_t at = 0; at < message.size(); at += longest)
        start(&message[at], static_cast<int>(std::min(longest, message.size() - at)), MPI_BYTE,
              peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
    };
    for (int peer = 0; peer < ranks; ++peer) {
      post(startReceive, incoming[peer], peer);
      post(startSend, outgoing[peer], peer);
    }
    std::vector<MPI_Status> statuses(requests.size());
    waitForAll(static_cast<int>(requests.size()), requests.data(), statuses.data());
  }

  int agree(int &code) override {
    std::vector<int> codes(ranks);
    TILEC_MPI(MPI_Allgather)(&code, 1, MPI_INT, codes.data(), 1, MPI_INT, MPI_COMM_WORLD);
    auto failed = std::ranges::find_if(codes, [](int one) { return one != 0; });
    if (failed == codes.end())
      return -1;
    code = *failed;
    return static_cast<int>(failed - codes.begin());
  }

  void abort(int code) override { TILEC_MPI(MPI_Abort)(MPI_COMM_WORLD, code); }

private:
  template <typename Function> Function lookUp(const char *name) const {
    void *symbol = dlsym(library, name);
    if (!symbol)
      fail("the MPI library has no {}", name);
    return reinterpret_cast<Function>(symbol);
  }

  void *library = openLibrary();
  decltype(&MPI_Irecv) startReceive = TILEC_MPI(MPI_Irecv);
  decltype(&MPI_Isend) startSend = TILEC_MPI(MPI_Isend);
  decltype(&MPI_Waitall) waitForAll = TILEC_MPI(MPI_Waitall);
  decltype(&MPI_Finalize) finalize = TILEC_MPI(MPI_Finalize);
  int ownRank = 0, ranks = 1;
};

#endif

} // namespace

std::unique_ptr<ProcessGroup> joinMpiJob() {
  if (namesSeveral("OMPI_COMM_WORLD_SIZE"))
    fail("this process was started by Open MPI, and the simulator runs on MPICH\n  note: use "
         "mpirun.mpich");
  if (!namesSeveral("PMI_SIZE"))
    return nullptr;
#ifdef MPICH_VERSION
  return std::make_unique<MpiJob>();
#else
  fail("this process was started by mpirun, but was built without MPI\n  note: install MPICH's "
       "headers (libmpich-dev) and build again");
#endif
}

} // namespace tilec
