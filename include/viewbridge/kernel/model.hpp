#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string>
#include <type_traits>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/core/keeper.hpp>
#include <viewbridge/core/library.hpp>
#include <viewbridge/kernel/arguments.hpp>
#include <viewbridge/kernel/row.hpp>
#include <viewbridge/process/float_mode.hpp>

namespace viewbridge {

/// An exported network that runs one row at a time, inside your own kernel. `viewbridge_add_model`
/// writes a header that gives this class a name, such as `Emulator`.
///
/// It holds only the weights, in `Space`. Copies share them, as copies of a View do.
template <class Network, class Space = Kokkos::DefaultExecutionSpace::memory_space>
class KernelModel {
  using Value = typename Network::Value;
  using Jacobian = typename Network::Jacobian;

  /// A GPU sets this much aside for every thread that it can hold.
  static constexpr std::size_t most_thread_bytes = 32 << 10;
  static constexpr std::size_t most_near_scratch_bytes = 24 << 10;

  template <class Steps>
  static constexpr std::size_t scratch_bytes_of =
      sizeof(typename Steps::Memory) + kernel::scratch_alignment;
  template <class Steps>
  static constexpr int scratch_level_of = scratch_bytes_of<Steps> > most_near_scratch_bytes ? 1 : 0;

  static constexpr int rows_at_once = kernel::rows_that_fit(sizeof(typename Value::Memory));

 public:
  /// The same network with its weights in another space, such as `Kokkos::HostSpace`.
  template <class OtherSpace>
  using In = KernelModel<Network, typename OtherSpace::memory_space>;

  /// Whether `net(x, y)` compiles. A network with over 32 KiB of values in a row needs a team.
  static constexpr bool fits_a_thread = Value::Memory::bytes <= most_thread_bytes;
  /// The same for `net.jacobian(x, y, slopes)`.
  static constexpr bool jacobian_fits_a_thread = Jacobian::Memory::bytes <= most_thread_bytes;

  /// The scratch that `net(team, x, y)` needs for each team, on top of what your kernel takes.
  KOKKOS_FUNCTION static constexpr std::size_t scratch_bytes() { return scratch_bytes_of<Value>; }
  /// The level that suits that much scratch. For a single row the other level works too.
  KOKKOS_FUNCTION static constexpr int scratch_level() { return scratch_level_of<Value>; }
  /// The scratch that `net.jacobian(team, x, y, slopes)` needs for each team.
  KOKKOS_FUNCTION static constexpr std::size_t jacobian_scratch_bytes() {
    return scratch_bytes_of<Jacobian>;
  }
  /// The level that suits that much scratch.
  KOKKOS_FUNCTION static constexpr int jacobian_scratch_level() {
    return scratch_level_of<Jacobian>;
  }

  /// How many rows `net.batch(team, x, y)` runs at once. A multiple of this suits it best.
  KOKKOS_FUNCTION static constexpr int batch_rows() { return rows_at_once; }
  /// The scratch that `net.batch(team, x, y)` needs for each team, for any number of rows.
  KOKKOS_FUNCTION static constexpr std::size_t batch_scratch_bytes() {
    return rows_at_once * sizeof(typename Value::Memory) + kernel::scratch_alignment;
  }

  /// With the weights that the program was built with. It reads no file.
  KernelModel() { take(Network::weights()); }

  /// With the weights in an ONNX file. Throws a ConversionError if more than the weights differs
  /// from the file that the program was built with.
  explicit KernelModel(const std::string& path) {
    vb_generated generated{};
    const vb_generation request{path.c_str(), Network::name, Network::extents,
                                Network::architecture};
    const vb_library& library = detail::library<Network>();
    detail::check(library.generate(&request, &generated));
    const detail::Kept kept(generated.keeper);
    take(generated.weights);
  }

  /// Runs one row in this thread. The arguments are the model's inputs and then its outputs,
  /// without the row axis. Each is a View, a `Kokkos::Array`, a C array or a number, in float or
  /// double.
  ///
  /// With a team's member in front, the whole team runs the row. All its threads must make the
  /// call, with the same values, outside any nested loop. It begins and ends with a barrier.
  template <class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Arguments&&... arguments) const {
    choose<Value>(static_cast<Arguments&&>(arguments)...);
  }

  /// The same, with one more argument for the Jacobian. Its element (m, n) is the derivative of
  /// output element m by input element n. Both count through all the real arguments in turn, in
  /// row-major order. Column n has the bits of `Model::tangent()` for that direction.
  template <class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void jacobian(Arguments&&... arguments) const {
    choose<Jacobian>(static_cast<Arguments&&>(arguments)...);
  }

  /// Runs several rows in a team, with the same bits. On a GPU that is quicker than a call for each
  /// row, since the rows share each load of a weight.
  ///
  /// Each output is a View with the rows along its first axis. So is each input, unless it is a
  /// single row, which then serves them all. The scratch is `batch_scratch_bytes()`, at the level
  /// `scratch_level()`.
  template <class Member, class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void batch(const Member& team, Arguments&&... arguments) const {
    static_assert(kernel::is_team_member<Member>,
                  "viewbridge: expected a team's member as the first argument of batch, got "
                  "something else. Without a team, call the network once for each row.");
    if constexpr (kernel::is_team_member<Member>) {
      if constexpr (accepts<Value, fault_of<Value, true, Arguments...>>()) {
        in_batch(team, arguments...);
      }
    }
  }

 private:
  void take(vb_text weights) {
    using Given = Kokkos::View<const char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;
    const std::string label = std::string("viewbridge::") + Network::name + "::weights";
    const Kokkos::View<char*, Space> copy(Kokkos::view_alloc(Kokkos::WithoutInitializing, label),
                                          weights.length);
    Kokkos::deep_copy(copy, Given(weights.data, weights.length));
    weights_ = copy;
    host_loops_ = detail::library<Network>().row_loops();
  }

  template <class Steps, bool has_rows, class... Arguments>
  static constexpr kernel::Fault fault_of =
      kernel::first_fault<has_rows>(typename Steps::Ports(), kernel::List<Arguments...>());

  template <class Steps>
  KOKKOS_FORCEINLINE_FUNCTION void choose() const {
    Steps::template report<kernel::Fault::count>();
  }

  template <class Steps, class First, class... Rest>
  KOKKOS_FORCEINLINE_FUNCTION void choose(First&& first, Rest&&... rest) const {
    if constexpr (kernel::is_team_member<std::decay_t<First>>) {
      if constexpr (accepts<Steps, fault_of<Steps, false, Rest...>>())
        in_team<Steps>(first, rest...);
    } else if constexpr (accepts<Steps, fault_of<Steps, false, First, Rest...>>()) {
      in_thread<Steps>(first, rest...);
    }
  }

  /// Gives one error for a wrong call, and none that follows from it.
  template <class Steps, kernel::Fault fault>
  KOKKOS_FUNCTION static constexpr bool accepts() {
    using kernel::Fault;
    static_assert(fault != Fault::form,
                  "viewbridge: expected each argument as a View, a Kokkos::Array, a C array or a "
                  "number. Wrap a pointer in an unmanaged View.");
    static_assert(fault != Fault::read_only,
                  "viewbridge: expected outputs that can be written, got one that is const or "
                  "temporary. The inputs come first.");
    static_assert(fault != Fault::no_rows,
                  "viewbridge: expected each output of batch as a View with the rows along its "
                  "first axis, got an array or a number.");
    Steps::template report<fault>();
    return fault == Fault::none;
  }

  template <class Steps, class... Arguments>
  KOKKOS_INLINE_FUNCTION void in_thread(Arguments&... arguments) const {
    static_assert(Steps::Memory::bytes <= most_thread_bytes,
                  "viewbridge: a row of this network is too large for one thread. Use a team: pass "
                  "its member first, and give the TeamPolicy scratch_bytes() of scratch.");
    if (!kernel::all_fit(typename Steps::Ports(), arguments...)) Steps::abort_for_extents();
    typename Steps::Memory memory;
    run<Steps>(kernel::OneThread(), memory, arguments...);
  }

  template <class Steps, class Member, class... Arguments>
  KOKKOS_INLINE_FUNCTION void in_team(const Member& member, Arguments&... arguments) const {
    if (!kernel::all_fit(typename Steps::Ports(), arguments...)) Steps::abort_for_extents();
    constexpr std::size_t bytes = sizeof(typename Steps::Memory);
    void* scratch = kernel::borrow_scratch(member, scratch_level_of<Steps>, bytes);
    if (scratch == nullptr) {
      scratch = kernel::borrow_scratch(member, 1 - scratch_level_of<Steps>, bytes);
    }
    if (scratch == nullptr) {
      Kokkos::abort(
          "viewbridge: expected scratch for the network, got too little. Add scratch_bytes(), or "
          "jacobian_scratch_bytes(), to what the TeamPolicy has for each team.");
    }
    member.team_barrier();
    run<Steps>(kernel::WholeTeam<Member>{member}, memory_at<Steps>(scratch), arguments...);
  }

  template <class Member, class... Arguments>
  KOKKOS_INLINE_FUNCTION void in_batch(const Member& member, Arguments&... arguments) const {
    using Workers = kernel::TeamWithRows<Member, typename Value::Memory, rows_at_once>;
    const int rows = kernel::rows_of(arguments...);
    if (!kernel::all_fit_batch(rows, typename Value::Ports(), arguments...)) {
      Value::abort_for_extents();
    }
    constexpr std::size_t bytes = rows_at_once * sizeof(typename Value::Memory);
    void* scratch = kernel::borrow_scratch(member, scratch_level(), bytes);
    if (scratch == nullptr) {
      Kokkos::abort(
          "viewbridge: expected scratch for a batch, got too little. Add batch_scratch_bytes() to "
          "what the TeamPolicy has for each team at scratch_level().");
    }
    if constexpr (scratch_level() == 0) scratch = kernel::known_as_near(scratch);
    member.team_barrier();
    for (int first = 0, count = 0; first < rows; first += count) {
      count = kernel::least(rows_at_once, rows - first);
      run<Value>(Workers{{member}, first, count}, memory_at<Value>(scratch), arguments...);
    }
  }

  template <class Steps>
  KOKKOS_FORCEINLINE_FUNCTION static auto& memory_at(void* scratch) {
    void* const aligned = __builtin_assume_aligned(scratch, kernel::scratch_alignment);
    return *static_cast<typename Steps::Memory*>(aligned);
  }

  template <class Steps, class Workers, class... Arguments>
  KOKKOS_FORCEINLINE_FUNCTION void run(Workers workers, typename Steps::Memory& memory,
                                       Arguments&... arguments) const {
    VIEWBRIDGE_REQUIRE_DENORMALS();
#ifndef VIEWBRIDGE_PLAIN_LOOPS
    if constexpr (!Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible) {
      Kokkos::abort(
          "viewbridge: expected a call on the device, which has the network's weights, got one on "
          "the host. Declare the network as Name::In<Kokkos::HostSpace> for that.");
    }
    const detail::StandardFloatMode mode;
#endif
    Steps::run(kernel::Row<Workers>{workers, weights_.data(), host_loops_}, memory, arguments...);
  }

  Kokkos::View<const char*, Space> weights_;
  const vb_row_loops* host_loops_ = nullptr;
};

}  // namespace viewbridge
