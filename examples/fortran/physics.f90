! The routine that the network replaces. It knows nothing of viewbridge.
module physics
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none

  integer, parameter :: nlev = 12

contains

  ! A polynomial, since a vectorized exp would round by a column's place in the array.
  elemental real(dp) function saturation(t)
    real(dp), intent(in) :: t

    saturation = 0.004_dp*(1 + (t - 273)/112)**8
  end function saturation

  ! Condenses moisture from the top of each column down, and evaporates some of the rain below.
  subroutine moist_physics(t, q, heating, moistening)
    real(dp), intent(in) :: t(:, :), q(:, :)
    real(dp), intent(out) :: heating(:, :), moistening(:, :)
    real(dp), parameter :: latent = 2500, seconds = 7200
    real(dp) :: rain, excess, wetness
    integer :: i, k

    do i = 1, size(t, 1)
      rain = 0
      do k = 1, size(t, 2)
        excess = q(i, k)/saturation(t(i, k)) - 0.8_dp
        wetness = (1 + excess/sqrt(excess**2 + 0.01_dp))/2
        moistening(i, k) = 0.2_dp*(1 - wetness)*rain - 0.1_dp*wetness*q(i, k)/seconds
        heating(i, k) = -latent*moistening(i, k)
        rain = rain - moistening(i, k)
      end do
    end do
  end subroutine moist_physics
end module physics
