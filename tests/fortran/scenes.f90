! Usage: scenes NAME
program scenes
  use array_scenes
  use call_scenes
  use lifetime_scenes
  use site_scenes
  implicit none
  character(40) :: name

  call get_command_argument(1, name)
  select case (name)
  case ("types_and_ranks"); call types_and_ranks()
  case ("indices_and_bounds"); call indices_and_bounds()
  case ("assumed_size"); call assumed_size()
  case ("components"); call components()
  case ("indirect_components"); call indirect_components()
  case ("random_sections"); call random_sections()
  case ("sections_to_a_file"); call sections_to_a_file()
  case ("values_and_names"); call values_and_names()
  case ("many_arguments"); call many_arguments()
  case ("errors"); call errors()
  case ("error_without_stat"); call error_without_stat()
  case ("traps"); call traps()
  case ("threads"); call threads()
  case ("derivatives"); call derivatives()
  case ("lifetimes"); call lifetimes()
  case ("recording"); call recording()
  case ("shadow"); call shadow()
  case ("guard"); call guard()
  case ("recording_under_guard"); call recording_under_guard()
  case ("shadow_under_guard"); call shadow_under_guard()
  case ("guard_from_threads"); call guard_from_threads()
  case ("site_mistakes"); call site_mistakes()
  case default; error stop "no such scene"
  end select
end program scenes
