add_layer(linalg USES device)
add_unit(viewbridge_linalg loops 3 *.cpp cpu/*.cpp cuda/*.cpp)
# A short loop that straddles two cache lines takes 1.6 times as long.
target_compile_options(viewbridge_linalg PRIVATE $<$<CXX_COMPILER_ID:GNU>:-falign-loops=32>)
set_property(TARGET viewbridge_linalg PROPERTY CXX_VISIBILITY_PRESET hidden)

foreach(bytes ${vector_widths})
  foreach(real float double)
    set(build ${real}_in_${bytes})
    add_vector_build(${build} linalg ${bytes} cpu/vector_kernels.cpp)
    target_compile_definitions(${build} PRIVATE VIEWBRIDGE_BUILD=${build} VIEWBRIDGE_REAL=${real})
    target_compile_options(${build} PRIVATE -ffp-contract=fast -Wno-unknown-pragmas
      "$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O2;-fpeel-loops>"  # within a tenth of -O3
      $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  endforeach()
endforeach()

embed_headers(linalg_programs.inc
  numbers programs lu_programs spectral_programs)
set(team_headers numbers fused/job cuda/stages cuda/warp_values
  fused/tile cuda/warp_team fused/steps fused/householder
  fused/qr_iteration fused/eigh fused/svd)
embed_headers(fused_kernels.inc ${team_headers}
  cuda/warp_rows fused/substitution fused/lu fused/cholesky
  fused/tridiagonal fused/kernels cuda/warp_entry)
embed_headers(staged_kernels.inc ${team_headers}
  cuda/warp_handover cuda/warp_reduce cuda/warp_iterate cuda/warp_finish
  cuda/warp_entry)

target_include_directories(viewbridge_linalg PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")
