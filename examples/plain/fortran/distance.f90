! Runs an ONNX file from Fortran. Usage: distance distance.onnx
program distance
  use, intrinsic :: iso_fortran_env, only: real64
  use viewbridge
  implicit none

  real(real64), target :: points(2, 2), distances(2)
  type(vb_model) :: model
  character(4096) :: path

  points(1, :) = [3.0, -4.0]
  points(2, :) = [-1.0, 0.5]
  call get_command_argument(1, path)
  call model%open(path)
  call model%run(vb_in(points), vb_out(distances))
  print "(a, f0.1, a, f0.1)", "the distances are ", distances(1), " and ", distances(2)
  if (any(abs(distances - [7.0, 1.5]) > 0)) error stop 1
end program distance
