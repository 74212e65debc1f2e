#include "Choices.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

namespace tilec {

namespace {

using Split = Rule::Split;

/// A shortlist's length, and how many of one kind it takes. A product's moves are dear to price,
/// and its kinds are many.
constexpr size_t mostProducts = 40, productsOfAKind = 4, mostOthers = 64, othersOfAKind = 24;
/// Below this the fixed costs of calls and phases matter, so fewer tiles may be quicker.
constexpr double smallCycles = 6000;
constexpr int64_t workers = 6, manyRows = 7 * workers;
/// Cycles for each byte that a choice needs beyond its room.
constexpr double overflowPrice = 1e3;

struct Proposal {
  Choice choice;
  Sketch cost;
  /// Proposals of one kind differ little, so only the best few of each are kept.
  Shape kind;
  int64_t chipAxis = -1;
};

int64_t findAxis(const Rule &rule, const std::string &name) {
  std::string known;
  for (int64_t axis = 0; axis < std::ssize(rule.axes); ++axis) {
    if (rule.axes[axis].name == name)
      return axis;
    known += (axis ? ", " : "") + rule.axes[axis].name;
  }
  fail("it has no axis '{}'; its axes are: {}", name, known);
}

/// Walks the grids of one form of an operation.
class Enumerator {
public:
  Enumerator(const Signature &signature, const Choice &form, const Pin &pin, const Budget &budget,
             const Target &target, std::vector<Proposal> &out)
      : signature(signature), rule(ruleFor(signature, form)), choice(form), pin(pin),
        budget(budget), target(target), out(out), visit(firstIntegers(rule.axes.size())) {
    for (const auto *sizes : {&pin.grid, &pin.blocks})
      for (const auto &[name, size] : *sizes)
        findAxis(rule, name);
    if (pin.chunks > 1 && !rule.allowsChunks)
      fail("it cannot run in chunks");
    if (const Rule::Axis *inner = pin.chunks > 1 ? &rule.axes[rule.inner] : nullptr;
        inner && *pin.chunks > ceilDiv(inner->extent, inner->granule))
      fail("'{}' has {} elements, which make at most {} chunks", inner->name, inner->extent,
           ceilDiv(inner->extent, inner->granule));

    std::ranges::stable_partition(visit, [&](int64_t axis) {
      return rule.axes[axis].split != Split::ToFill || isPinned(axis);
    });
    choice.blocks.resize(rule.axes.size());
    chooseGridOrders();
  }

  void run() {
    for (int64_t tiles = target.totalTiles(); tiles >= 1;) {
      size_t before = out.size();
      choice.chunks = pin.chunks.value_or(1);
      walk(0, tiles);
      int64_t next = tiles > target.tiles ? target.tiles : tiles / (rule.isProduct ? 2 : 3);
      auto isSmall = [](const Proposal &proposal) { return proposal.cost.cycles < smallCycles; };
      if (tiles <= target.tiles && out.size() > before &&
          std::none_of(out.begin() + ptrdiff_t(before), out.end(), isSmall))
        break;
      tiles = next;
    }
  }

private:
  bool isPinned(int64_t axis) const {
    return pin.grid.contains(rule.axes[axis].name) || pin.blocks.contains(rule.axes[axis].name);
  }

  void chooseGridOrders() {
    Shape order = firstIntegers(rule.axes.size());
    if (!pin.tileOrder.empty()) {
      for (const std::string &name : pin.tileOrder) {
        int64_t axis = findAxis(rule, name);
        std::erase(order, axis);
        order.push_back(axis);
      }
      gridOrders = {order};
      return;
    }
    if (!rule.isProduct) {
      // Numbered like the product, a finisher would have many tiles sending to themselves.
      if (signature.finishes && target.chips == 1)
        std::ranges::reverse(order);
      gridOrders = {order};
      // The outermost axis divides the chips, and must be the one that does so for the neighbours.
      for (size_t axis = 1; target.chips > 1 && axis < order.size(); ++axis) {
        Shape &added = gridOrders.emplace_back(order);
        std::rotate(added.begin(), added.begin() + ptrdiff_t(axis),
                    added.begin() + ptrdiff_t(axis) + 1);
      }
      return;
    }
    auto free = std::ranges::stable_partition(order, [&](int64_t axis) {
      return rule.axes[axis].split != Split::Finely && rule.axes[axis].split != Split::ToFill;
    });
    do {
      // On one chip only the innermost axis matters, since only its replicas can pair.
      if (target.chips == 1 && free.size() >= 3 && free.front() != rule.inner)
        continue;
      // With the inner axis straight after the batch, replicas along the others share a chip.
      Shape &added = gridOrders.emplace_back(order);
      if (auto first = added.begin() + (free.begin() - order.begin());
          *first == rule.inner && first != added.begin())
        std::rotate(added.begin() + 1, first, first + 1);
    } while (std::ranges::next_permutation(free).found);
  }

  int64_t pinnedBlock(int64_t axis) const {
    const Rule::Axis &cut = rule.axes[axis];
    auto block = pin.blocks.find(cut.name), parts = pin.grid.find(cut.name);
    int64_t size = block != pin.blocks.end() ? block->second
                                             : blockFor(rule, axis, parts->second, choice.chunks);
    int64_t actual = ceilDiv(cut.extent, size * (axis == rule.inner ? choice.chunks : 1));
    if (size % cut.granule)
      fail("a block of '{}' must be a multiple of {}, not {}", cut.name, cut.granule, size);
    if (cut.split == Split::Never && actual > 1)
      fail("its axis '{}' cannot be split", cut.name);
    if (parts != pin.grid.end() && actual != parts->second)
      fail("'{}' has {} elements, and blocks of {} cut them into {} parts, not {}", cut.name,
           cut.extent, size, actual, parts->second);
    return size;
  }

  Shape blocksToTry(int64_t axis, int64_t tiles) const {
    if (isPinned(axis))
      return {pinnedBlock(axis)};
    const Rule::Axis &cut = rule.axes[axis];
    auto block = [&](int64_t parts) { return blockFor(rule, axis, parts, choice.chunks); };
    int64_t whole = block(1), least = block(std::clamp<int64_t>(tiles, 1, cut.mostParts));
    Shape blocks = {cut.split == Split::ToFill ? least : whole};
    if (cut.split == Split::ToFill && rule.isProduct) {
      // One part fewer may be an even number of them, or leave room to make another axis even.
      if (int64_t parts = ceilDiv(whole, least); parts > 1)
        blocks.push_back(block(parts - 1));
    } else if (cut.split == Split::ToFill) {
      // Rows that the workers share evenly can be joined without a second call for the rest.
      if (int64_t even = roundUp(least, workers);
          cut.granule == 1 && least > manyRows && least < even && even < whole)
        blocks.push_back(even);
    } else if (cut.split == Split::Finely) {
      // Past 32 parts, grids that differ by under 3% are not worth telling apart.
      for (int64_t parts = 2; blocks.back() > least; parts += 1 + parts / 32)
        if (block(parts) < blocks.back())
          blocks.push_back(std::max(least, block(parts)));
    } else if (cut.split == Split::Coarsely) {
      // 1, 2, 3, 4, 6, 8, 12, … granules, each evened out over the parts that it gives.
      for (uint64_t count = 1; int64_t(count) * cut.granule < whole;
           count += std::max<uint64_t>(1, std::bit_floor(count) / 2))
        if (int64_t size = std::max(least, block(ceilDiv(whole, int64_t(count) * cut.granule)));
            size != blocks.back())
          blocks.push_back(size);
    }
    return blocks;
  }

  void walk(size_t depth, int64_t tiles) {
    if (depth == visit.size())
      return proposeGrid();
    int64_t axis = visit[depth];
    for (int64_t block : blocksToTry(axis, tiles)) {
      choice.blocks[axis] = block;
      int64_t parts =
          ceilDiv(rule.axes[axis].extent, block * (axis == rule.inner ? choice.chunks : 1));
      if (parts <= tiles)
        walk(depth + 1, tiles / parts);
    }
  }

  void proposeGrid() {
    if (!seen.insert(choice.blocks).second)
      return;
    Shape grid = gridOf(rule, choice);
    for (const Shape &order : gridOrders) {
      if (!rule.isProduct && &order != &gridOrders[0] &&
          (grid[order[0]] == 1 || product(grid) <= target.tiles))
        continue;
      Choice next = choice;
      next.gridOrder = order;
      next.paired = pin.paired.value_or(rule.prefersPairs && target.tiles % 2 == 0);
      int64_t points = pointsOf(grid, next);
      next.paired &= points != product(grid) && points <= target.totalTiles();
      proposeChunked(std::move(next), grid);
    }
  }

  /// Adds the choice, in the fewest chunks that fit its room, and in some more for safety.
  void proposeChunked(Choice next, const Shape &grid) {
    int64_t parts = rule.inner < 0 ? 1 : grid[rule.inner], room = budget.room;
    Shape kind = {next.swap, next.panelAxis, next.panel, parts};
    int64_t chipAxis = chipAxisOf(grid, next, target);
    kind.push_back(chipAxis);
    bool mayChunk =
        rule.allowsChunks && !pin.chunks && !pin.blocks.contains(rule.axes[rule.inner].name);
    for (int64_t chunks = 1;;) {
      Sketch cost = sketch(signature, rule, next, budget, target);
      bool last = !mayChunk || next.blocks[rule.inner] <= rule.axes[rule.inner].granule;
      if (cost.bytes <= room || last) {
        kind.push_back(next.chunks > 1);
        out.push_back({next, cost, kind, chipAxis});
        kind.pop_back();
        room = budget.room * 2 / 3;
        if (last || cost.bytes <= room)
          return;
      }
      chunks += 1 + chunks / 3;
      next.blocks[rule.inner] = blockFor(rule, rule.inner, parts, chunks);
      next.chunks = ceilDiv(rule.axes[rule.inner].extent, next.blocks[rule.inner] * parts);
      if (gridOf(rule, next) != grid)
        return;
    }
  }

  const Signature &signature;
  Rule rule;
  Choice choice;
  const Pin &pin;
  const Budget &budget;
  const Target &target;
  std::vector<Proposal> &out;
  /// The axes in the order in which their blocks are chosen.
  Shape visit;
  std::vector<Shape> gridOrders;
  std::set<Shape> seen;
};

bool allows(const Pin &pin, const Signature &signature, const Choice &form) {
  if (pin.swap && *pin.swap != form.swap)
    return false;
  if (!pin.panel) {
    // Panels across rows serve only a swapped product, whose consumers inherit them.
    bool acrossRows =
        form.panel && form.panelAxis + 1 < std::ssize(signature.task.results[0].shape);
    return !acrossRows || signature.finishes;
  }
  return form.panel == pin.panel->second &&
         (!form.panel || ruleFor(signature, form).axes[form.panelAxis].name == pin.panel->first);
}

} // namespace

int64_t blockFor(const Rule &rule, int64_t axis, int64_t parts, int64_t chunks) {
  const Rule::Axis &cut = rule.axes[axis];
  return roundUp(ceilDiv(cut.extent, parts * (axis == rule.inner ? chunks : 1)), cut.granule);
}

std::vector<Choice> proposeChoices(const Signature &signature, const Pin &pin, const Budget &budget,
                                   const Target &target) {
  std::vector<Proposal> proposals;
  std::optional<Error> refusal;
  bool isProduct = false;
  for (const Choice &form : formsOf(signature)) {
    isProduct = ruleFor(signature, form).isProduct;
    if (!allows(pin, signature, form) ||
        (isProduct && form.swap && !pin.swap && budget.sharesStreams))
      continue;
    try {
      Enumerator(signature, form, pin, budget, target, proposals).run();
    } catch (const Error &error) {
      refusal = refusal.value_or(error);
    }
    if (!refusal)
      refusal = Error(
          fmt::format("its grid needs more than the {} tiles there are", target.totalTiles()));
  }
  if (proposals.empty())
    throw refusal.value_or(Error("it has no such 'swap' or 'panel'"));

  std::ranges::stable_sort(proposals, {}, [&](const Proposal &proposal) {
    return proposal.cost.cycles +
           overflowPrice * double(std::max<int64_t>(0, proposal.cost.bytes - budget.room));
  });
  std::vector<Choice> choices;
  std::map<Shape, size_t> taken;
  // Which axis best divides the chips depends on the neighbours, so each has its own shortlist.
  std::map<int64_t, size_t> lengths;
  size_t longest = (isProduct ? mostProducts : mostOthers) / (target.chips == 1 ? 1
                                                              : isProduct       ? 2
                                                                                : 4);
  size_t ofAKind = isProduct ? productsOfAKind : othersOfAKind * longest / mostOthers;
  longest = size_t(std::ceil(double(longest) * budget.breadth));
  ofAKind = size_t(std::ceil(double(ofAKind) * budget.breadth));
  for (const Proposal &proposal : proposals)
    if (lengths[proposal.chipAxis] < longest && taken[proposal.kind]++ < ofAKind) {
      ++lengths[proposal.chipAxis];
      choices.push_back(proposal.choice);
    }

  // Whatever else is live, the search can fall back on these.
  for (int64_t room : {budget.room * 2 / 3, budget.room / 3, int64_t{0}}) {
    auto small = std::ranges::min_element(proposals, {}, [&](const Proposal &proposal) {
      return std::max(proposal.cost.bytes, room);
    });
    if (!std::ranges::count(choices, small->choice))
      choices.push_back(small->choice);
  }
  return choices;
}

} // namespace tilec
