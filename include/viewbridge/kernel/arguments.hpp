// Checks a call's arguments against a network's inputs and outputs, and reads and writes them.
#pragma once

#include <type_traits>
#include <viewbridge/kernel/forms.hpp>
#include <viewbridge/kernel/row.hpp>

namespace viewbridge::kernel {

/// `Number` is float, double, Integer or bool. The extents are those of a row that are not 1.
template <bool is_written, class Number, int... extents>
struct Port {};
template <class Number, int... extents>
using Input = Port<false, Number, extents...>;
template <class Number, int... extents>
using Output = Port<true, Number, extents...>;

template <class... Each>
struct List {};

enum class Fault { none, count, form, type, read_only, no_rows, extent };

/// For a generated header. `text` is a literal that names the call and its arguments.
#define VIEWBRIDGE_SIGNATURE(text)                                                   \
  template <Fault fault>                                                             \
  KOKKOS_FUNCTION static constexpr void report() {                                   \
    static_assert(fault != Fault::count, text ", got another number of arguments."); \
    static_assert(fault != Fault::type, text ", got another kind of number.");       \
    static_assert(fault != Fault::extent, text ", got other extents.");              \
  }                                                                                  \
  KOKKOS_FUNCTION static void abort_for_extents() { Kokkos::abort(text ", got other extents."); }

struct NoJacobian {
  using Ports = List<>;
  using Memory = kernel::Memory<0, 0, 0>;

  template <Fault fault>
  KOKKOS_FUNCTION static constexpr void report() {
    static_assert(fault == Fault::none,
                  "viewbridge: this network has no Jacobian. Its header says why.");
  }
};

/// Whether they agree apart from axes of extent 1.
KOKKOS_INLINE_FUNCTION constexpr bool may_agree(const int* given, int rank, const int* wanted,
                                                int wanted_rank) {
  if (rank == 0) return wanted_rank == 0;
  const bool is_dynamic = *given == dynamic;
  return ((is_dynamic || *given == 1) && may_agree(given + 1, rank - 1, wanted, wanted_rank)) ||
         (wanted_rank > 0 && (is_dynamic || *given == *wanted) &&
          may_agree(given + 1, rank - 1, wanted + 1, wanted_rank - 1));
}

/// One axis may also hold all the elements.
template <int... given, int... wanted>
KOKKOS_INLINE_FUNCTION constexpr bool may_fit(Extents<given...> /*given*/,
                                              Extents<wanted...> /*wanted*/) {
  constexpr int found[] = {given..., 1};
  constexpr int expected[] = {wanted..., 1};
  if (sizeof...(given) == 1) return found[0] == dynamic || found[0] == (wanted * ... * 1);
  return may_agree(found, sizeof...(given), expected, sizeof...(wanted));
}

template <int rows, int... given, class Wanted>
KOKKOS_INLINE_FUNCTION constexpr bool rows_may_fit(Extents<rows, given...> /*given*/,
                                                   Wanted wanted) {
  return may_fit(Extents<given...>(), wanted);
}

template <class Element>
inline constexpr bool is_real = std::is_same_v<Element, float> || std::is_same_v<Element, double>;
template <class Element>
inline constexpr bool is_whole = std::is_integral_v<Element> && !std::is_same_v<Element, bool>;

template <bool in_batch, class Argument, bool is_written, class Number, int... extents>
KOKKOS_INLINE_FUNCTION constexpr Fault fault_in(Port<is_written, Number, extents...> /*port*/) {
  using Given = FormOf<Argument>;
  using Element = std::remove_cv_t<typename Given::Element>;
  constexpr bool is_given_number = !is_written && Given::rank == 0;
  constexpr bool has_its_type = is_real<Number>
                                    ? is_real<Element> || (is_given_number && is_whole<Element>)
                                : is_whole<Number> ? is_whole<Element>
                                                   : std::is_same_v<Element, bool>;
  constexpr bool can_write = Given::is_view
                                 ? !std::is_const_v<typename Given::Element>
                                 : std::is_lvalue_reference_v<Argument> &&
                                       !std::is_const_v<std::remove_reference_t<Argument>>;
  if (!std::is_arithmetic_v<Element>) return Fault::form;
  if (!has_its_type) return Fault::type;
  if (is_written && !can_write) return Fault::read_only;
  if constexpr (in_batch && may_have_rows<Argument>) {
    if (rows_may_fit(typename Given::Shape(), Extents<extents...>())) return Fault::none;
  }
  if (in_batch && is_written) return may_have_rows<Argument> ? Fault::extent : Fault::no_rows;
  return may_fit(typename Given::Shape(), Extents<extents...>()) ? Fault::none : Fault::extent;
}

template <bool in_batch, class... Ports, class... Arguments>
KOKKOS_INLINE_FUNCTION constexpr Fault first_fault(List<Ports...> /*ports*/,
                                                   List<Arguments...> /*arguments*/) {
  Fault fault = Fault::count;
  if constexpr (sizeof...(Ports) == sizeof...(Arguments)) {
    fault = Fault::none;
    ((fault = fault == Fault::none ? fault_in<in_batch, Arguments>(Ports()) : fault), ...);
  }
  return fault;
}

/// The rest of the check, for a View's dynamic extents from `first_axis` on.
template <int first_axis, class Argument, bool is_written, class Number, int... extents>
KOKKOS_FORCEINLINE_FUNCTION bool fits([[maybe_unused]] const Argument& argument,
                                      Port<is_written, Number, extents...> /*port*/) {
  constexpr int rank = FormOf<Argument>::rank;
  if constexpr (!FormOf<Argument>::is_view) {
    return true;
  } else if constexpr (rank == first_axis) {
    return sizeof...(extents) == 0;
  } else if constexpr (rank == first_axis + 1) {
    return argument.extent_int(first_axis) == (extents * ... * 1);
  } else {
    int found = 0;
    for (int axis = first_axis; axis < rank; ++axis) {
      const int extent = argument.extent_int(axis);
      if (extent == 1) continue;
      [[maybe_unused]] int position = 0;
      if (!((position++ == found && extent == extents) || ...)) return false;
      ++found;
    }
    return found == sizeof...(extents);
  }
}

template <class... Ports, class... Arguments>
KOKKOS_FORCEINLINE_FUNCTION bool all_fit(List<Ports...> /*ports*/, const Arguments&... arguments) {
  return (kernel::fits<0>(arguments, Ports()) && ...);
}

/// An input may also be a single row, which then serves all the rows.
template <class Argument, bool is_written, class Number, int... extents>
KOKKOS_FORCEINLINE_FUNCTION bool fits_batch([[maybe_unused]] int rows, const Argument& argument,
                                            Port<is_written, Number, extents...> port) {
  if constexpr (may_have_rows<Argument>) {
    if (argument.extent_int(0) == rows && kernel::fits<1>(argument, port)) return true;
  }
  return !is_written && kernel::fits<0>(argument, port);
}

template <class... Ports, class... Arguments>
KOKKOS_FORCEINLINE_FUNCTION bool all_fit_batch(int rows, List<Ports...> /*ports*/,
                                               const Arguments&... arguments) {
  return (kernel::fits_batch(rows, arguments, Ports()) && ...);
}

/// The last argument is an output, so it has them all.
template <class First, class... Rest>
KOKKOS_FORCEINLINE_FUNCTION int rows_of([[maybe_unused]] const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return first.extent_int(0);
  } else {
    return kernel::rows_of(rest...);
  }
}

/// Element i of the `count` that one row has in `argument`.
template <int count, class Row, class Argument>
KOKKOS_FORCEINLINE_FUNCTION auto& element_of([[maybe_unused]] const Row& row,
                                             [[maybe_unused]] InRow in, Argument& argument, int i) {
  if constexpr (Row::is_batch && may_have_rows<Argument>) {
    if (argument.size() != count) return FormOf<Argument>::at(argument, row.first_row + in.row, i);
  }
  return FormOf<Argument>::at(argument, i);
}

template <int count, class Row, class Number, class Argument>
KOKKOS_INLINE_FUNCTION void read(const Row& row, Number* to, const Argument& argument) {
  row.each(count, [&](InRow in, int i) {
    in(to)[i] = static_cast<Number>(kernel::element_of<count>(row, in, argument, i));
  });
}

/// Fills the elements `first`, `first + step` and so on. Every NaN becomes the same NaN.
template <int count, class Row, class Argument, class From>
KOKKOS_INLINE_FUNCTION void write(const Row& row, Argument& argument, From from, int first = 0,
                                  int step = 1) {
  const auto put = [&](InRow in, int i) {
    using Element = typename FormOf<Argument>::Element;
    auto value = static_cast<Element>(in(from)[i]);
    if constexpr (is_real<Element>) value = math::is_nan(value) ? math::nan_of<Element>() : value;
    kernel::element_of<count>(row, in, argument, first + i * step) = value;
  };
  if constexpr (FormOf<Argument>::is_view) {
    row.each(count, put);
  } else {  // each thread of a team may have a variable of its own
    OneThread().each(count, put);
    row.wait();
  }
}

}  // namespace viewbridge::kernel
