// Memory for the calls that are not in the recording yet. It is a mapped file, so it outlasts an
// abort or a kill with no signal handler.
//
// The file is a row of segments. Each starts with 64 bytes: "vbqueue1", the `started` of its
// recording, and its size. Slots follow. python/viewbridge/_recording/leftovers.py reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>

namespace viewbridge::record {

/// The start of an entry in the file. Its text follows, and then its data.
struct alignas(64) Slot {
  enum Kind : std::uint64_t { unused, start, end };

  std::uint64_t size;  // 0 after a segment's last
  std::uint64_t kind;
  std::uint64_t serial;  // which pairs a call's start with its end
  std::int64_t order;    // of a start, once its call is queued, or -1
  std::uint64_t text_size;
  std::uint64_t data_offset;

  char* bytes() { return reinterpret_cast<char*>(this); }
  /// Only after all else is written.
  void publish(Kind known) { __atomic_store_n(&kind, known, __ATOMIC_RELEASE); }
};

/// Not for several threads at once.
class Spool {
  struct Segment {
    char* memory;
    std::size_t size;
    std::int64_t position;  // in the file, or -1
    std::size_t used = 0;
    std::size_t slots = 0;
  };

 public:
  struct Lease {
    Slot* slot = nullptr;
    Segment* segment = nullptr;

    /// Not so on a disk that is nearly full, or whose files cannot be mapped.
    bool outlasts_process() const { return segment->position >= 0; }
  };

  /// `owner` ties the file to its recording.
  Spool(std::string path, std::int64_t owner);

  Lease take(std::size_t text_size, std::size_t data_size);
  void give_back(const Lease& lease);
  /// Removes the file. Slots that are in use stay valid.
  void remove();
  /// In a forked child, which must not keep the file locked.
  void leave();

 private:
  Segment& segment_for(std::size_t size);
  Segment new_segment(std::size_t size);
  char* map_file(std::size_t size) const;
  void drop_idle_segments();

  std::string path_;
  std::int64_t owner_;
  int descriptor_;
  std::size_t file_size_ = 0;
  std::list<Segment> segments_;
  Segment* current_ = nullptr;
  bool is_removed_ = false;
};

}  // namespace viewbridge::record
