// Random graphs of streams and events, against a model that runs them one command at a time.
#include <rapidcheck.h>

#include "test/Base/fixture.hpp"

namespace gpureco::test {
namespace {

constexpr std::size_t stream_count = 4;
constexpr std::size_t buffer_count = 5;
constexpr std::size_t buffer_size = 8;

/// Draws the parts of a move from one random number.
struct Dice {
  u32 rest;
  u32 roll(std::size_t sides) {
    const auto count = static_cast<u32>(sides);
    return std::exchange(rest, rest / count) % count;
  }
};

/// An event, and whether the model says that it fails.
struct Prediction {
  Event event;
  bool fails = false;
};

/// Every command waits for the last one on each of its buffers, so there is one right outcome.
class Graph {
 public:
  explicit Graph(Reconstruction& rec) : rec_(rec) {
    const Slot slot = rec.make_slot("graph");
    while (lanes_.size() < stream_count) lanes_.push_back({rec.fork()});
    for (u32 i = 0; i < buffer_count; ++i) {
      const auto buffer = slot.allocate<u32>("cell", buffer_size);
      const Words words = counting(buffer_size, 100 * i);
      cells_.push_back({buffer, words, {rec.fork().write(buffer, words).join()}});
    }
  }

  void play(Dice dice) {
    Lane& lane = lanes_[dice.roll(stream_count)];
    const u32 move = dice.roll(16);
    if (move < 10) return command(lane, move, dice);
    if (move < 12) return add_gate(lane, dice.roll(4) == 0);
    if (move == 12) return set_gate(dice);
    if (move == 13 && !events_.empty()) return follow(lane, events_[dice.roll(events_.size())]);
    events_.push_back({lane.stream.join(), lane.has_failed});
    lane = {rec_.fork()};
  }

  void check(Dice dice) {
    while (!gates_.empty()) set_gate(dice);
    for (Lane& lane : lanes_) events_.push_back({lane.stream.join(), lane.has_failed});
    for (const auto& [event, fails] : events_) {
      RC_ASSERT(wait_any({&event, 1}, patience).has_value());
      RC_ASSERT((event.status() == EventStatus::failed) == fails);
    }
    for (const auto& [read, words] : reads_) RC_ASSERT(words_of(read.get()) == words);
    Stream last = rec_.fork();
    for (const Cell& cell : cells_) {
      RC_ASSERT(contents(last.after(cell.last_use.event), cell.buffer) == cell.words);
    }
  }

 private:
  struct Lane {
    Stream stream;
    bool has_failed = false;
  };
  struct Cell {
    Buffer<u32> buffer;
    Words words;
    Prediction last_use;
  };
  struct Gate {
    UserEvent event;
    bool fails;
  };

  static void follow(Lane& lane, const Prediction& earlier) {
    lane.stream.after(earlier.event);
    lane.has_failed |= earlier.fails;
  }

  void add_gate(Lane& lane, bool fails) {
    follow(lane, {gates_.emplace_back(Gate{rec_.user_event(), fails}).event.event(), fails});
  }

  void set_gate(Dice dice) {
    if (gates_.empty()) return;
    const auto gate = gates_.begin() + dice.roll(gates_.size());
    if (!gate->fails) gate->event.complete();
    gates_.erase(gate);
  }

  void command(Lane& lane, u32 move, Dice dice) {
    const u32 first = dice.roll(buffer_count);
    Cell& to = cells_[first];
    Cell& from = cells_[(first + 1 + dice.roll(buffer_count - 1)) % buffer_count];
    const u32 value = dice.roll(1000);
    follow(lane, to.last_use);
    follow(lane, from.last_use);
    Words words = to.words;
    if (move == 0) {
      lane.stream.fill(to.buffer, value);
      words.assign(buffer_size, value);
    } else if (move == 1) {
      lane.stream.write(to.buffer, words = counting(buffer_size, value));
    } else if (move == 2) {
      lane.stream.copy(from.buffer, to.buffer);
      words = from.words;
    } else if (move < 5) {
      const auto read = lane.stream.read(from.buffer);
      if (!lane.has_failed) reads_.emplace_back(read, from.words);
    } else {
      lane.stream.launch<mixing::mix_in>(buffer_size, from.buffer, value, to.buffer);
      for (std::size_t i = 0; i < buffer_size; ++i) words[i] = 3 * words[i] + from.words[i] + value;
    }
    events_.push_back({lane.stream.checkpoint(), lane.has_failed});
    if (lane.has_failed) return;
    to.words = words;
    to.last_use = from.last_use = events_.back();
  }

  Reconstruction& rec_;
  std::vector<Lane> lanes_;
  std::vector<Cell> cells_;
  std::vector<Gate> gates_;
  std::vector<Prediction> events_;
  std::vector<std::pair<Future<HostBuffer<u32>>, Words>> reads_;
};

using Graphs = OnAnyBackend;
ON_EVERY_BACKEND_AND_A_USERS(Graphs);

TEST_P(Graphs, EndAsTheSerialModelDoes) {
  setenv("RC_PARAMS", "seed=20 max_success=60", 0);
  for (const char* streams : {"streams=1", "streams=3"}) {
    start({streams});
    EXPECT_TRUE(rc::check([&] {
      const Words moves =
          *rc::gen::container<Words>(rc::gen::resize(100, rc::gen::arbitrary<u32>()));
      Graph graph(*rec);
      for (const u32 move : moves) graph.play({move});
      graph.check({moves.empty() ? 0 : moves.front()});
    }));
  }
}

}  // namespace
}  // namespace gpureco::test
