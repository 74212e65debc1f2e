#ifndef TILEC_TEST_SIMULATOR_PROCESSES_H
#define TILEC_TEST_SIMULATOR_PROCESSES_H

#include "tilec/Simulator/Communicator.h"

#include <gtest/gtest.h>

#include <barrier>
#include <functional>
#include <thread>

namespace tilec::test {

/// Threads in the place of processes.
class Peer : public Communicator {
public:
  Peer(int own, std::vector<const Messages *> &posted, std::barrier<> &barrier)
      : own(own), posted(posted), barrier(barrier) {}

  int rank() const override { return own; }
  int size() const override { return static_cast<int>(posted.size()); }
  void exchange(const Messages &outgoing, Messages &incoming) override {
    posted[own] = &outgoing;
    barrier.arrive_and_wait();
    for (int peer = 0; peer < size(); ++peer) {
      EXPECT_EQ(incoming[peer].size(), (*posted[peer])[own].size());
      incoming[peer] = (*posted[peer])[own];
    }
    barrier.arrive_and_wait();
  }

private:
  int own;
  std::vector<const Messages *> &posted;
  std::barrier<> &barrier;
};

inline void onProcesses(int ranks, const std::function<void(Communicator &)> &body) {
  std::vector<const Communicator::Messages *> posted(ranks);
  std::barrier<> barrier(ranks);
  std::vector<std::jthread> threads;
  threads.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    threads.emplace_back([&, rank] {
      Peer peer(rank, posted, barrier);
      body(peer);
    });
}

} // namespace tilec::test

#endif // TILEC_TEST_SIMULATOR_PROCESSES_H
