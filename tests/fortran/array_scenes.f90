module array_scenes
  use, intrinsic :: iso_c_binding, only: c_bool, c_intptr_t, c_loc
  use checks
  use viewbridge_gfortran, only: is_gfortran
  implicit none

  type :: cell
    real(dp) :: before = -1, t = -1
    integer :: kind = -1
  end type cell

  type, extends(cell) :: larger_cell
    real(dp) :: more = -1
  end type larger_cell

contains

  subroutine types_and_ranks()
    real(real32), target :: r4(2, 3)
    real(real64), target :: r8(2, 1, 2, 1, 2, 1, 2, 3), one
    integer(int32), target :: i4(3)
    integer(int64), target :: i8(2, 2, 2)
    real(dp), target :: too_deep(1, 1, 1, 1, 1, 1, 1, 1, 1)
    type(vb_model) :: count_up
    integer :: at

    call count_up%open("fortran_models:count_up")
    call count_up%run(vb_out(r4), vb_out(r8), vb_out(one), vb_out(i4), vb_out(i8))
    call check(all([r4] == [(at, at=1, 6)]) .and. all([r8] == [(at, at=1, 48)]), "reals")
    call check(one == 1 .and. all(i4 == [1, 2, 3]) .and. all([i8] == [(at, at=1, 8)]), "integers")
    call check_in_python("[x.dtype for x in a] == ['float32', 'float64', 'int32', 'int64']", &
                         [vb_in(r4), vb_in(r8), vb_inout(i4), vb_inout(i8)])
    call check_in_python("[x.flags.writeable for x in a] == [False, True]", [vb_in(r4), vb_inout(i4)])
    call check_in_python("[x.ndim for x in a] == [7, 6, 5, 4] and [x.flat[-1] for x in a] == [48] * 4", &
                         [vb_in(r8(2, :, :, :, :, :, :, :)), vb_in(r8(2, 1, :, :, :, :, :, :)), &
                          vb_in(r8(2, 1, 2, :, :, :, :, :)), vb_in(r8(2, 1, 2, 1, :, :, :, :))])
    call check_refusal(vb_out(too_deep), "expected a rank from 0 to 8, got 9")
  end subroutine types_and_ranks

  subroutine indices_and_bounds()
    real(dp), target :: t(-2:3, 0:4)
    real(dp), allocatable, target :: grown(:, :), none(:), unallocated(:)
    real(dp), pointer :: shifted(:, :), nowhere(:)
    integer :: i, k

    t = reshape([((100*i + k, i=1, 6), k=1, 5)], shape(t))
    allocate (grown(7:12, -9:-5), source=t)
    shifted(0:, 5:) => t
    call check_in_python("all(x.shape == (6, 5) and x[3, 1] == 402 for x in a)", &
                         [vb_in(t), vb_in(grown), vb_in(shifted), vb_in(t, transposed=.false.)])
    call check_in_python("all(x.shape == (5, 6) and x[1, 3] == 402 and x.flags.c_contiguous for x in a)", &
                         [vb_in(t, transposed=.true.), vb_in(grown, transposed=.true._c_bool)])
    call through_dummies(t(-1:2, :), t)

    allocate (none(5:3))
    call check_in_python("[x.shape for x in a] == [(0, 5), (6, 0), (6, 0), (0,)]", &
                         [vb_in(t(1:0, :)), vb_inout(t(:, 3:1)), vb_in(t(:, 4:1)), vb_in(none)])
    nullify (nowhere)
    call check_refusal(vb_in(unallocated), "it is not allocated")
    call check_refusal(vb_out(nowhere), "it is not allocated")
  end subroutine indices_and_bounds

  subroutine through_dummies(shaped, sized)
    real(dp), target, intent(in) :: shaped(0:, :), sized(6, *)

    call check_in_python("a[0].shape == (4, 5) and a[0][0, 0] == 201 and a[1][5, 1] == 602", &
                         [vb_in(shaped), vb_in(sized(:, 1:2))])
  end subroutine through_dummies

  ! gfortran cannot tell the first three from the valid arrays after them.
  subroutine assumed_size()
    real(dp), target :: t(2, 3), below_zero(-2:-1)
    real(dp), allocatable, target :: none(:)
    integer :: again, n

    n = -1
    t = 1
    below_zero = [5, 6]
    allocate (none(0:n))
    do again = 1, 2
      call pass_on(t, t, t)
      call check_in_python("a[3].shape == (2, 0) and a[4].size == 0 and a[5].tolist() == [5, 6]", &
                           [vb_in(t(:, 1:0)), any_rank(t), any_rank(t(1, 1)), &
                            vb_in(t(:, 1:n)), vb_in(none), vb_in(below_zero)])
    end do
  contains
    subroutine pass_on(from_one, from_zero, with_halo)
      real(dp), target, intent(in) :: from_one(2, *), from_zero(0:*), with_halo(-2:*)
      type(vb_model) :: add

      if (is_gfortran) then
        call add%open("fortran_models:add")
        call add%run(any_rank(from_one), any_rank(from_zero), any_rank(with_halo))
      else
        call check_refusal(any_rank(from_one), "an assumed-size array has no last extent")
        call check_refusal(any_rank(from_zero), "an assumed-size array has no last extent")
        call check_refusal(any_rank(with_halo), "an assumed-size array has no last extent")
      end if
    end subroutine pass_on

    type(vb_argument) function any_rank(array)
      real(dp), target, intent(in) :: array(..)

      any_rank = vb_in(array)
    end function any_rank
  end subroutine assumed_size

  subroutine components()
    type(cell), target :: cells(3, 2)
    type(cell), allocatable, target :: grown(:)
    complex(real32), target :: z(3)
    type(vb_model) :: count_up

    call count_up%open("fortran_models:count_up")
    call count_up%run(vb_out(cells(2:, :)%t, first=cells(2, 1)%t, last=cells(3, 2)%t), &
                      vb_out(cells(3:1:-1, 2)%kind, first=cells(3, 2)%kind, last=cells(1, 2)%kind))
    call check(all([cells%t] == [-1, 1, 2, -1, 3, 4]) .and. all(cells%before == -1), "a real component")
    call check(all([cells%kind] == [-1, -1, -1, 3, 2, 1]), "an integer component")
    allocate (grown(3))
    z = 0
    call count_up%run(vb_out(grown%t, first=grown(1)%t, last=grown(3)%t), &
                      vb_out(z%im, first=z(1)%im, last=z(3)%im), vb_out(grown(1:0)%t))
    call check(all(grown%t == [1, 2, 3]) .and. all(grown%before == -1), "an allocatable's component")
    call check(all(z == [(0, 1), (0, 2), (0, 3)]), "imaginary parts")
    call check_second_to_third(vb_in(grown(2:3)%t))
    call check_second_to_third(vb_in(grown(2:3)%t, first=grown(2)%t))
    if (is_gfortran) call check_refusal(vb_in(grown(2:3)%t, first=grown(1)%t, last=grown(3)%t), &
                                        "expected `first` and `last` to be the array's ends")
  end subroutine components

  ! gfortran passes a wrong address for each of these.
  subroutine indirect_components()
    type(cell), target :: cells(4)
    class(cell), allocatable, target :: larger(:)
    real(dp), pointer :: p(:)
    integer :: at

    allocate (larger_cell :: larger(4))
    do at = 1, 4
      cells(at)%t = at
      larger(at)%t = at
    end do
    p => cells%t
    call check_second_to_third(vb_in(p(2:3)))
    associate (q => cells%t)
      call check_second_to_third(vb_in(q(2:3)))
      call check_in_python("all(x.tolist() == [2, 3] for x in a)", &
                           [vb_in(p(2:3), first=p(2), last=p(3)), vb_in(q(2:3), first=q(2), last=q(3)), &
                            vb_in(larger(2:3)%t, first=larger(2)%t, last=larger(3)%t)])
    end associate
    call check_second_to_third(vb_in(larger(2:3)%t))
    call through_a_class_dummy(larger)
  end subroutine indirect_components

  subroutine through_a_class_dummy(cells)
    class(cell), target, intent(in) :: cells(:)
    real(dp), target :: copy(2)

    call check_second_to_third(vb_in(cells(2:3)%t))
    if (is_gfortran) call check_refusal(vb_in(cells(2:3)%t, first=cells(2)%t, last=cells(3)%t), &
                                        "expected `first` and `last` to be the array's ends")
    copy = cells(2:3)%t
    call check_in_python("a[0].tolist() == [2, 3]", [vb_in(copy)])
  end subroutine through_a_class_dummy

  subroutine check_second_to_third(argument)
    type(vb_argument), intent(in) :: argument

    if (is_gfortran) then
      call check_refusal(argument, "gfortran loses the address of a component")
    else
      call check_in_python("a[0].tolist() == [2, 3]", [argument])
    end if
  end subroutine check_second_to_third

  ! Python writes each section in place, and Fortran writes the same section of a twin.
  subroutine random_sections()
    real(dp), target :: t(-3:4, 5, 0:3)
    real(dp) :: twin(-3:4, 5, 0:3)
    type(vb_model) :: count_up, address_of
    integer(int64), target :: address
    integer(int64) :: state
    integer :: trial, axis, at, a(3), b(3), s(3), written

    call count_up%open("fortran_models:count_up")
    call address_of%open("fortran_models:address_of")
    state = 21
    written = 0
    do trial = 1, 500
      do axis = 1, 3
        a(axis) = lbound(t, axis) + below(size(t, axis))
        b(axis) = lbound(t, axis) + below(size(t, axis))
        s(axis) = (1 + below(3))*merge(1, -1, (b(axis) >= a(axis)) .neqv. (below(12) == 0))
      end do
      t = 0
      twin = 0
      associate (part => twin(a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3)))
        part = reshape([(at, at=1, size(part))], shape(part))
      end associate
      call count_up%run(vb_inout(t(a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3))))
      call check(all(t == twin), "a section's elements")
      if (all(twin == 0)) cycle
      written = written + 1
      call address_of%run(vb_in(t(a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3))), vb_out(address))
      call check(address == transfer(c_loc(t(a(1), a(2), a(3))), 0_c_intptr_t), "no copy")
    end do
    call check(written > 300 .and. written < 500, "both empty sections and others")
  contains
    integer function below(limit)
      integer, intent(in) :: limit

      state = mod(state*48271, 2147483647_int64)
      below = int(mod(state, int(limit, int64)))
    end function below
  end subroutine random_sections

  subroutine sections_to_a_file()
    real(dp), target :: x(0:5, 3), level_first(3, 4), root(6, 3)
    type(vb_model) :: model
    integer :: at

    x = reshape([(at*at, at=1, 18)], shape(x))
    root = 0
    call model%open("root.onnx")
    call model%run(vb_in(x(4:1:-1, :)), vb_out(root(1:4, :)))
    call check(all(root(:4, :) == sqrt(x(4:1:-1, :))) .and. all(root(5:, :) == 0), "backwards")
    call model%run(vb_in(x(1:4, :)), vb_out(level_first, transposed=.true.))
    call check(all(level_first == transpose(sqrt(x(1:4, :)))), "transposed")
    call model%run(vb_in(x(1:0, :)), vb_out(root(1:0, :)))
  end subroutine sections_to_a_file
end module array_scenes
