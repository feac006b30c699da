// Brings the weights into shared memory, a chunk at a time and a few chunks ahead of their use.
//
// A table lists the chunks of all the layers in the order of their use. So the next layer's weights
// are on their way while this one finishes, and the first layer's while the inputs are read.
#pragma once

namespace viewbridge::network::device {

using Piece = Pack<unsigned, 4>;

VIEWBRIDGE_DEVICE void start_copy(Piece* to, const Piece* from, unsigned piece) {
#if __CUDA_ARCH__ >= 800
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to)) + piece * 16;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from + piece)
               : "memory");
#else
  to[piece] = from[piece];
#endif
}

VIEWBRIDGE_DEVICE void end_group_of_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int latest>
VIEWBRIDGE_DEVICE void wait_for_groups_but() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(latest) : "memory");
#endif
}

/// Its slots are at the start of shared memory.
class Feed {
 public:
  VIEWBRIDGE_DEVICE explicit Feed(const Block& block) : constants_(block.constants) {}

  /// For `count` entries of the table, from `first` on.
  VIEWBRIDGE_DEVICE void start(unsigned first, unsigned count) {
    entry_ = first;
    end_ = first + count;
    slot_ = 0;
    Chunk chunks[feed_slots - 1];
#pragma unroll
    for (Chunk& chunk : chunks) chunk = read_entry();
    upcoming_ = read_entry();
#pragma unroll
    for (int slot = 0; slot < feed_slots - 1; ++slot) request(chunks[slot], slot);
  }

  /// The next chunk, which lasts until this is called again. It is a barrier too.
  VIEWBRIDGE_DEVICE const char* next() {
    wait_for_groups_but<feed_slots - 2>();
    __syncthreads();
    const int ready = slot_;
    request(upcoming_, ready == 0 ? feed_slots - 1 : ready - 1);
    upcoming_ = read_entry();
    slot_ = ready == feed_slots - 1 ? 0 : ready + 1;
    return shared_memory + ready * slot_bytes;
  }

 private:
  /// In pieces.
  struct alignas(8) Chunk {
    unsigned first;
    unsigned count;
  };

  VIEWBRIDGE_DEVICE Chunk read_entry() {
    const auto* table = reinterpret_cast<const Chunk*>(constants_ + chunk_table);
    return entry_ < end_ ? table[entry_++] : Chunk{0, 0};
  }

  VIEWBRIDGE_DEVICE void request(Chunk chunk, int slot) const {
    Piece* to = reinterpret_cast<Piece*>(shared_memory + slot * slot_bytes) + threadIdx.x;
    const Piece* from = reinterpret_cast<const Piece*>(constants_) + chunk.first + threadIdx.x;
    const auto left = static_cast<int>(chunk.count - threadIdx.x);
#pragma unroll
    for (unsigned piece = 0; piece < slot_bytes / sizeof(Piece); piece += block_threads) {
      if (static_cast<int>(piece) < left) start_copy(to, from, piece);
    }
    end_group_of_copies();
  }

  const char* constants_;
  unsigned entry_ = 0;
  unsigned end_ = 0;
  int slot_ = 0;
  Chunk upcoming_{};
};

}  // namespace viewbridge::network::device
