#include "Phase.h"

#include "tilec/Support/Parallel.h"

#include <algorithm>
#include <cstring>

namespace tilec {

Phase::Phase(const Target &target, const ExchangeStep &step, const Shape &repeats,
             const Partition &partition, const TileMemory &memory,
             const TileLists<ByteRange> &overwritten)
    : partition(partition), memory(memory), incomingBytes(partition.ranks),
      outgoingBytes(partition.ranks) {
  std::vector<std::span<const int32_t>> parcelTiles;
  for (const Delivery &delivery : Deliveries(step)) {
    auto isOverwritten = [&](const Transfer &transfer) {
      return findOverlap(overwritten[transfer.sender],
                         sweep(sourceOf(transfer), delivery.group->sourceAdvance, repeats));
    };
    std::span<const int32_t> local = tilesOf(partition.rank, delivery.tiles);
    for (int peer = 0; peer < partition.ranks; ++peer) {
      bool isSelf = peer == partition.rank;
      if (!isSelf && !tilesOf(peer, delivery.tiles).empty())
        if (Parcel parcel = outgoingTo(peer, delivery); parcel.first < parcel.last)
          sent.push_back(parcel);
      if (local.empty())
        continue;
      if (Parcel parcel = incomingFrom(peer, delivery); parcel.first < parcel.last) {
        parcel.urgent = isSelf && std::ranges::any_of(delivery.transfers, isOverwritten);
        anyUrgent |= parcel.urgent;
        received.push_back(parcel);
        parcelTiles.push_back(local);
      }
    }
  }
  copies.shrink_to_fit();
  parcelsByTile = {target.totalTiles(), [&](const auto &add) {
                     for (int32_t index = 0; index < std::ssize(parcelTiles); ++index)
                       for (int32_t tile : parcelTiles[index])
                         add(tile, index);
                   }};
}

std::span<const int32_t> Phase::tilesOf(int process, std::span<const int32_t> tiles) const {
  return {std::ranges::lower_bound(tiles, partition.firstTileOf(process)),
          std::ranges::lower_bound(tiles, partition.firstTileOf(process + 1))};
}

// Both ends of a message walk the phase in the same order, so it needs no framing.
Phase::Parcel Phase::incomingFrom(int peer, const Delivery &delivery) {
  Parcel parcel{.group = delivery.group, .peer = peer, .first = copies.size()};
  int32_t begin = partition.firstTileOf(peer), end = partition.firstTileOf(peer + 1);
  for (const Transfer &transfer : delivery.transfers) {
    if (transfer.sender < begin || transfer.sender >= end)
      continue;
    int64_t from = incomingBytes[peer];
    if (peer == partition.rank)
      from = memory.offsetOf(transfer.sender, transfer.source);
    else
      incomingBytes[peer] += transfer.bytes;
    auto to = static_cast<int32_t>(memory.offsetOf(partition.begin, transfer.destination));
    copies.push_back({from, to, transfer.bytes});
  }
  parcel.last = copies.size();
  return parcel;
}

Phase::Parcel Phase::outgoingTo(int peer, const Delivery &delivery) {
  Parcel parcel{
      .group = delivery.group, .peer = peer, .offset = outgoingBytes[peer], .first = copies.size()};
  int32_t packed = 0;
  for (const Transfer &transfer : delivery.transfers)
    if (partition.isLocal(transfer.sender)) {
      copies.push_back({memory.offsetOf(transfer.sender, transfer.source), packed, transfer.bytes});
      packed += transfer.bytes;
    }
  outgoingBytes[peer] += packed;
  parcel.last = copies.size();
  return parcel;
}

void Phase::copy(const Parcel &parcel, const std::byte *from, std::byte *to) const {
  // Each source is on another tile, where the host's own prefetcher would not look.
  constexpr size_t ahead = 6;
  for (size_t index = parcel.first; index < parcel.last; ++index) {
    if (index + ahead < parcel.last)
      __builtin_prefetch(from + copies[index + ahead].from);
    std::memmove(to + copies[index].to, from + copies[index].from, copies[index].bytes);
  }
}

void Phase::crossProcesses(Mailboxes &mail, std::span<const int64_t> iterations) const {
  if (partition.ranks == 1)
    return;
  mail.outgoing.resize(partition.ranks);
  mail.incoming.resize(partition.ranks);
  for (int peer = 0; peer < partition.ranks; ++peer) {
    mail.outgoing[peer].resize(outgoingBytes[peer]);
    mail.incoming[peer].resize(incomingBytes[peer]);
  }
  parallelFor(std::ssize(sent), [&](int64_t index) {
    const Parcel &parcel = sent[index];
    copy(parcel, memory.start() + advanced(parcel.group->sourceAdvance, iterations),
         mail.outgoing[parcel.peer].data() + parcel.offset);
  });
  partition.communicator->exchange(mail.outgoing, mail.incoming);
}

void Phase::receive(int32_t tile, bool urgent, const Mailboxes &mail,
                    std::span<const int64_t> iterations) const {
  for (int32_t index : parcelsByTile[tile]) {
    const Parcel &parcel = received[index];
    if (parcel.urgent != urgent)
      continue;
    const std::byte *from = parcel.peer == partition.rank
                                ? memory.start() + advanced(parcel.group->sourceAdvance, iterations)
                                : mail.incoming[parcel.peer].data();
    copy(parcel, from,
         memory.of(tile).bytes + advanced(parcel.group->destinationAdvance, iterations));
  }
}

} // namespace tilec
