// The last stage: the vectors of one side, and the order of the values. A thread keeps whole rows
// in its registers, where reflectors and rotations reach them with no exchange between threads.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

constexpr int most_turns = Team::columns - 1;   // in a sweep
constexpr int rotations_ahead = Team::columns;  // of their use, when they are asked for

/// A team's shared memory, of `finishing_room` elements.
struct Desk {
  Value* reflectors() const { return memory; }
  Turn* turns() const { return reinterpret_cast<Turn*>(line(0).data); }
  Band band() const { return {line(2), line(3)}; }
  Tile codes(int side) const { return line(4 + side); }
  int* places() const { return reinterpret_cast<int*>(line(6).data); }

  Tile line(int index) const {
    return {memory + sizes().reflectors + (index * sizes().row), Team::columns, 1, 1, 1};
  }

  Value* memory;
};

/// The most that one instruction moves.
struct alignas(16) Packet {
  static constexpr int size = 16 / sizeof(Value);
  Value values[size];
};

/// A thread's share of one sweep's rotations, of the columns before `end`, which is a constant.
/// Those past the sweep's length are the identity.
class SweepShare {
 public:
  __forceinline__ void fetch(const Team& team, int end, int length, Tile recorded) {
    const Value* const own = &recorded(team.rank);
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (slot * Team::size >= end) continue;
      const Value* const code = own + (slot * Team::size * recorded.row_step);
      codes_[slot] = row_in(team, slot) < length ? *code : 0;
    }
  }

  __forceinline__ void decode(int end) {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (slot * Team::size < end) turns_[slot] = Turn::from(codes_[slot]);
    }
  }

  __forceinline__ void publish(const Team& team, int end) const {
    team.sync();
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      if (slot * Team::size < end && row_in(team, slot) < sizes().row)
        Desk{team.memory}.turns()[row_in(team, slot)] = turns_[slot];
    }
    team.sync();
  }

 private:
  static constexpr int slots = (most_turns + Team::size - 1) / Team::size;

  Value codes_[slots];
  Turn turns_[slots];
};

class VectorRows {
 public:
  /// The identity.
  explicit VectorRows(const Team& team) : team_(team), desk_{team.memory} {
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
#pragma unroll
      for (int j = 0; j < length; ++j) values_[slot][j] = row_in(team, slot) == j ? 1 : 0;
    }
  }

  __forceinline__ void multiply_by_reflectors(int count) {
#pragma unroll
    for (int start = 0; start < Team::columns; start += chunk) {
      const int end = min(start + chunk, count);
#pragma unroll 1
      for (int k = start; k < end; ++k) reflect(start, k);
    }
  }

  /// By the first `end` of the published turns.
  __forceinline__ void rotate(int end) {
#pragma unroll
    for (int j = 0; j < most_turns; ++j) {
      if (j < end) turn_columns(j, desk_.turns()[j]);
    }
  }

  /// Each column goes to the place of its value.
  __forceinline__ void store(const Stack& to, bool takes_signs, const Verdict& verdict) const {
    if (!team_.has_matrix()) return;
    Value* const first_row = &to.at<Value>(team_.matrix(), team_.rank);
#pragma unroll
    for (int j = 0; j < Team::vectors; ++j) {
      if (j >= Team::columns && j >= to.columns) break;
      const bool flips = takes_signs && j < Team::columns && desk_.band().diagonal(j) < 0;
      const Value sign = verdict.spoil(flips ? -1 : 1);
      Value* const column =
          first_row + ((j < Team::columns ? desk_.places()[j] : j) * to.column_step);
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) {
        if (row_in(team_, slot) < static_cast<int>(to.rows))
          column[slot * Team::size * to.row_step] = values_[slot][j] * sign;
      }
    }
  }

 private:
  static constexpr int slots = Team::most_slots;
  static constexpr int length = sizes().row;

  __forceinline__ void reflect(int start, int k) {
    const auto* const vector =
        reinterpret_cast<const Packet*>(desk_.reflectors() + sizes().reflector_start(start, k));
    const auto for_each_element = [&](const auto& visit) {
#pragma unroll
      for (int j = 0; j < length; j += Packet::size) {
        if (j < start) continue;
        const Packet packet = vector[(j - start) / Packet::size];
#pragma unroll
        for (int i = 0; i < Packet::size; ++i) {
#pragma unroll
          for (int slot = 0; slot < slots; ++slot)
            visit(slot, i % 2, values_[slot][j + i], packet.values[i]);
        }
      }
    };
    Value sums[slots][2] = {};
    for_each_element([&](int slot, int half, Value x, Value v) {
      sums[slot][half] = fma(x, v, sums[slot][half]);
    });
    const Value tau = desk_.reflectors()[sizes().taus + k];
#pragma unroll
    for (auto& sum : sums) sum[0] = (sum[0] + sum[1]) * tau;
    team_.sync();  // or the compiler keeps the whole vector in registers
    for_each_element([&](int slot, int, Value& x, Value v) { x = fma(-sums[slot][0], v, x); });
  }

  __forceinline__ void turn_columns(int j, const Turn turn) {
#pragma unroll
    for (auto& row : values_) {
      const Value x = row[j];
      row[j] = fma(turn.cosine, x, turn.sine * row[j + 1]);
      row[j + 1] = fma(-turn.sine, x, turn.cosine * row[j + 1]);
    }
  }

  const Team& team_;
  Desk desk_;
  Value values_[slots][length];
};

__forceinline__ void expect_rotations(const Team& team, Tile recorded, int count) {
  constexpr int in_line = 128 / sector_bytes;
#pragma unroll
  for (int start = 0; start < count; start += Team::size * in_line) {
    const int index = start + (team.rank * in_line);
    if (index < count) prefetch(&recorded(index));
  }
}

/// Sweeps only get shorter, so each few lengths have a loop of their own, with no branch in it.
/// While a sweep is applied the next is decoded, and the one after that is fetched.
__forceinline__ void replay(const Team& team, const Notes& notes, int side, int count,
                            VectorRows& vectors) {
  constexpr int lengths_in_loop = Team::columns <= 20 ? 2 : 4;
  int sweep = 0;
  const auto read_length = [&] { return sweep < count ? notes.sweep(sweep++) : 0; };
  int unfetched = read_length();
  Tile recorded = notes.rotations(side);
  SweepShare share;
  const auto fetch = [&](int end) {
    const int length = greatest(unfetched);  // which shows the compiler that all agree
    unfetched = read_length();
    share.fetch(team, end, length, recorded);
    recorded = recorded.from(length, 0);
    expect_rotations(team, recorded.from(rotations_ahead, 0), end);
    return length;
  };

  int published_end = fetch(most_turns);
  share.decode(most_turns);
  int fetched_end = fetch(most_turns);
  share.publish(team, most_turns);
#pragma unroll
  for (int end = most_turns; end > 0; end -= lengths_in_loop) {
#pragma unroll 1
    while (published_end > max(end - lengths_in_loop, 0)) {
      share.decode(end);
      published_end = fetched_end;
      fetched_end = fetch(end);
      vectors.rotate(end);
      share.publish(team, end);
    }
  }
}

/// Eigenvalues rise, and singular values fall.
inline void find_places(const Team& team, Tile values, int* places) {
  const auto key = [&](int k) { return is_svd ? -absolute(values(k)) : values(k); };
  for (int k = team.rank; k < Team::columns; k += Team::size) {
    const Value own = key(k);
    int place = 0;
#pragma unroll
    for (int other = 0; other < Team::columns; ++other)
      place += key(other) < own || (key(other) == own && other < k) ? 1 : 0;
    places[k] = place;
  }
  team.sync();
}

/// Both sides run the same instructions, and so agree on whatever is left of the iteration.
inline void finish(const Team& team, const Job& job, const Notes& notes, int side,
                   Verdict& verdict) {
  constexpr bool has_vectors = sizes().sides != 0;
  const Desk desk{team.memory};
  for (int i = team.rank * Packet::size; i < sizes().reflectors; i += Team::size * Packet::size) {
    start_copy(reinterpret_cast<Packet*>(desk.reflectors() + i),
               reinterpret_cast<const Packet*>(notes.reflectors(side) + i));
  }
  const Band band = desk.band();
  if (has_vectors) expect_rotations(team, notes.rotations(side), rotations_ahead + Team::columns);
  const int sweeps = notes.sweep_count();
  const Value factor = notes.factor();
  const Value largest = notes.largest();
  copy_band(team, band, notes.band());
  team.await();

  VectorRows vectors(team);
  if constexpr (has_vectors) {
    vectors.multiply_by_reflectors(is_svd && side == left_side ? min(Team::columns, Team::rows - 1)
                                                               : Team::columns - 2);
    replay(team, notes, side, sweeps, vectors);
  }
  verdict.fail_if(is_nan(factor), Failure::not_finite);
  iterate(team, band, band_tolerance, largest, verdict, sweeps, [&](const Block& block) {
    sweep_and_record(team, band, block, desk.codes(left_side), desk.codes(right_side));
    team.sync();
    if constexpr (has_vectors) {
      SweepShare share;
      share.fetch(team, most_turns, block.end, desk.codes(side));
      share.decode(most_turns);
      share.publish(team, most_turns);
      vectors.rotate(most_turns);
    }
    return true;
  });

  find_places(team, band.diagonal, desk.places());
  for (int k = team.rank; side == left_side && k < Team::columns; k += Team::size) {
    const Value value = is_svd ? absolute(band.diagonal(k)) : band.diagonal(k);
    team.write(job.results[is_svd ? 1 : 0], desk.places()[k], 0, verdict.spoil(value / factor));
  }
  if constexpr (has_vectors) {
    const bool is_right = side == right_side;
    vectors.store(!is_svd    ? job.results[1]
                  : is_right ? job.results[2]
                             : job.results[0],
                  is_svd && is_right, verdict);
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
