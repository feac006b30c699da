#include "record/spool.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <new>
#include <utility>

namespace viewbridge::record {
namespace {

struct alignas(64) SegmentHeader {
  std::array<char, 8> magic;
  std::int64_t owner;
  std::uint64_t size;
};

constexpr std::size_t largest_page = std::size_t{1} << 16;
constexpr std::size_t smallest_segment = std::size_t{4} << 20;
/// The last of a disk's room is for the recording itself.
constexpr std::size_t spare_room = std::size_t{64} << 20;

constexpr std::size_t padded_to(std::size_t size, std::size_t step) {
  return (size + step - 1) / step * step;
}

/// At most a quarter more, so that an array whose extents vary finds a segment too.
std::size_t segment_size_for(std::size_t size) {
  std::size_t step = smallest_segment;
  while (step * 8 <= size) step *= 2;
  return padded_to(size, step);
}

}  // namespace

Spool::Spool(std::string path, std::int64_t owner) : path_(std::move(path)), owner_(owner) {
  unlink(path_.c_str());  // its recording is gone, or this one could not have had the name
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  flock(descriptor_, LOCK_EX | LOCK_NB);  // which tells readers that it is still changing
}

Spool::Lease Spool::take(std::size_t text_size, std::size_t data_size) {
  const std::size_t data_offset = sizeof(Slot) + padded_to(text_size, alignof(Slot));
  const std::size_t size = data_offset + padded_to(data_size, alignof(Slot));
  Segment& segment = segment_for(size + sizeof(Slot));
  auto* const slot = reinterpret_cast<Slot*>(segment.memory + segment.used);
  segment.used += size;
  ++segment.slots;
  // At every instant, the sizes lead a reader from slot to slot and then to a zero.
  reinterpret_cast<Slot*>(segment.memory + segment.used)->size = 0;
  slot->kind = Slot::unused;
  slot->order = -1;
  slot->text_size = text_size;
  slot->data_offset = data_offset;
  __atomic_store_n(&slot->size, size, __ATOMIC_RELEASE);
  return {slot, &segment};
}

void Spool::give_back(const Lease& lease) {
  lease.slot->publish(Slot::unused);
  if (--lease.segment->slots != 0) return;
  lease.segment->used = sizeof(SegmentHeader);
  if (is_removed_) drop_idle_segments();
}

Spool::Segment& Spool::segment_for(std::size_t size) {
  const auto fits = [&](const Segment& segment) { return segment.used + size <= segment.size; };
  if (current_ != nullptr && fits(*current_)) return *current_;
  current_ = nullptr;
  for (Segment& segment : segments_) {
    const bool is_better = current_ == nullptr || segment.size < current_->size;
    if (segment.slots == 0 && fits(segment) && is_better) current_ = &segment;
  }
  if (current_ != nullptr) return *current_;
  drop_idle_segments();  // they are all too small
  current_ = &segments_.emplace_back(new_segment(segment_size_for(sizeof(SegmentHeader) + size)));
  return *current_;
}

Spool::Segment Spool::new_segment(std::size_t size) {
  Segment segment{map_file(size), size, static_cast<std::int64_t>(file_size_)};
  if (segment.memory != MAP_FAILED) {
    file_size_ += size;
  } else {
    segment.position = -1;
    segment.memory = static_cast<char*>(
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (segment.memory == MAP_FAILED) throw std::bad_alloc();
  }
  madvise(segment.memory, size, MADV_DONTFORK);  // a mapping holds the lock too
  new (segment.memory) SegmentHeader{{'v', 'b', 'q', 'u', 'e', 'u', 'e', '1'}, owner_, size};
  segment.used = sizeof(SegmentHeader);
  return segment;
}

char* Spool::map_file(std::size_t size) const {
  rlimit limit{};
  struct statvfs disk{};
  const auto position = static_cast<off_t>(file_size_);
  // Past the limit comes SIGXFSZ, and a store that finds the disk full raises SIGBUS.
  const bool has_room = getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
                        file_size_ + size <= limit.rlim_cur && fstatvfs(descriptor_, &disk) == 0 &&
                        disk.f_bavail * disk.f_frsize >= (2 * size) + spare_room &&
                        posix_fallocate(descriptor_, position, static_cast<off_t>(size)) == 0;
  return static_cast<char*>(
      has_room ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, position)
               : MAP_FAILED);
}

void Spool::drop_idle_segments() {
  segments_.remove_if([&](const Segment& segment) {
    if (segment.slots != 0) return false;
    if (&segment == current_) current_ = nullptr;
    // Its header stays, and leads a reader to the next segment.
    madvise(segment.memory + largest_page, segment.size - largest_page, MADV_REMOVE);
    munmap(segment.memory, segment.size);
    return true;
  });
}

void Spool::remove() {
  is_removed_ = true;
  drop_idle_segments();
  leave();
  unlink(path_.c_str());
}

void Spool::leave() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

}  // namespace viewbridge::record
