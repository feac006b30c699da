// Brings the weights into shared memory, a chunk at a time and a few chunks ahead of their use.
//
// A table lists the chunks of all the layers in the order of their use. So the next layer's weights
// are on their way while this one finishes, and the first layer's while the inputs are read.
#pragma once

namespace viewbridge::network::device {

using Piece = Pack<unsigned, 4>;

#if __CUDA_ARCH__ >= 900

/// One thread asks for a whole chunk, and a barrier object after the slots counts its bytes in.
class Copier {
 public:
  /// The last thread has the least other work.
  static VIEWBRIDGE_DEVICE bool takes_part() { return threadIdx.x == block_threads - 1; }

  VIEWBRIDGE_DEVICE void prepare() const {
    for (unsigned slot = 0; slot < feed_slots; ++slot) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(counter(slot)) : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  VIEWBRIDGE_DEVICE void request(unsigned slot, const Piece* from, unsigned count) const {
    if (count == 0) return;
    asm volatile(
        "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;\n"
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        :
        : "r"(address(slot * slot_bytes)), "l"(from), "r"(count * 16), "r"(counter(slot))
        : "memory");
  }

  VIEWBRIDGE_DEVICE void before_barrier() const {}

  VIEWBRIDGE_DEVICE void after_barrier(unsigned slot) {
    asm volatile(
        "{\n.reg .pred is_done;\nagain:\n"
        "mbarrier.try_wait.parity.shared.b64 is_done, [%0], %1;\n@!is_done bra again;\n}"
        :
        : "r"(counter(slot)), "r"(phase_)
        : "memory");
    if (slot == feed_slots - 1) phase_ ^= 1;
  }

 private:
  static VIEWBRIDGE_DEVICE unsigned address(unsigned offset) {
    return static_cast<unsigned>(__cvta_generic_to_shared(shared_memory)) + offset;
  }
  static VIEWBRIDGE_DEVICE unsigned counter(unsigned slot) {
    return address(feed_slots * slot_bytes + slot * 8);
  }

  unsigned phase_ = 0;
};

#else

/// Each thread copies some pieces, and where it can, it does not wait for them.
class Copier {
 public:
  static VIEWBRIDGE_DEVICE bool takes_part() { return true; }
  VIEWBRIDGE_DEVICE void prepare() const {}

  VIEWBRIDGE_DEVICE void request(unsigned slot, const Piece* from, unsigned count) const {
    Piece* to = reinterpret_cast<Piece*>(shared_memory + slot * slot_bytes);
#pragma unroll
    for (unsigned first = 0; first < slot_bytes / sizeof(Piece); first += block_threads) {
      const unsigned piece = first + threadIdx.x;
      if (piece >= count) continue;
#if __CUDA_ARCH__ >= 800
      const auto address = static_cast<unsigned>(__cvta_generic_to_shared(to)) + piece * 16;
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from + piece)
                   : "memory");
#else
      to[piece] = from[piece];
#endif
    }
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
  }

  VIEWBRIDGE_DEVICE void before_barrier() const {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(feed_slots - 2) : "memory");
#endif
  }

  VIEWBRIDGE_DEVICE void after_barrier(unsigned /*slot*/) const {}
};

#endif

/// Its slots are at the start of shared memory.
class Feed {
 public:
  VIEWBRIDGE_DEVICE explicit Feed(const Block& block) : constants_(block.constants) {}

  /// Once, for `count` entries of the table from `first` on. Each must then be taken.
  VIEWBRIDGE_DEVICE void start(unsigned first, unsigned count) {
    entry_ = first;
    end_ = first + count;
    if (!Copier::takes_part()) return;
    Chunk chunks[feed_slots - 1];
#pragma unroll
    for (Chunk& chunk : chunks) chunk = read_entry();
    upcoming_ = read_entry();
    copier_.prepare();
#pragma unroll
    for (unsigned slot = 0; slot < feed_slots - 1; ++slot) request(chunks[slot], slot);
  }

  /// The next chunk, which lasts until this is called again. It is a barrier too.
  VIEWBRIDGE_DEVICE const char* next() {
    const unsigned ready = slot_;
    copier_.before_barrier();
    __syncthreads();
    if (Copier::takes_part()) {
      request(upcoming_, ready == 0 ? feed_slots - 1 : ready - 1);
      upcoming_ = read_entry();
    }
    copier_.after_barrier(ready);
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

  VIEWBRIDGE_DEVICE void request(Chunk chunk, unsigned slot) const {
    copier_.request(slot, reinterpret_cast<const Piece*>(constants_) + chunk.first, chunk.count);
  }

  const char* constants_;
  Copier copier_;
  unsigned entry_ = 0;
  unsigned end_ = 0;
  unsigned slot_ = 0;
  Chunk upcoming_{};
};

}  // namespace viewbridge::network::device
