// The second stage: the QR iteration on a band, with one thread for each matrix.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// It stops early if the record is full. The last stage then goes on from there.
inline void iterate_and_record(const Team& team, const Notes& notes) {
  constexpr int n = Team::columns;
  const Band band{{team.memory, n, 1, 1, 1}, {team.memory + n, n, 1, 1, 1}};
  copy_band(team, band, notes.band());
  const Tile left = notes.rotations(left_side);
  const Tile right = notes.rotations(right_side);
  const bool is_scribe = team.has_matrix() && team.matrix() % group_size == 0;
  int sweeps = 0;
  int rotations = 0;
  Verdict unread;
  iterate(team, band, band_tolerance, notes.largest(), unread, 0, [&](const Block& block) {
    const int length = sizes().sides != 0 ? block.end : 0;
    if (sweeps == sizes().most_sweeps || rotations + length > left.rows) return false;
    if (is_scribe) notes.sweep(sweeps) = block.end;
    sweep_and_record(team, band, block, left.from(rotations, 0), right.from(rotations, 0));
    ++sweeps;
    rotations += length;
    return true;
  });
  if (is_scribe) notes.sweep_count() = sweeps;
  if (team.has_matrix()) copy_band(team, notes.band(), band);
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
