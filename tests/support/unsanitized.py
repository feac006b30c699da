"""The tests that `make test SANITIZE=...` leaves out, as patterns of their ids, by reason."""

import fnmatch

LEFT_OUT = {
    "they measure or limit memory, which a sanitizer reserves and holds back": [
        "test_allocation.py::test_half_a_million_*",
        "test_out_of_memory.py::*",
        "test_run.py::test_memory_stays_bounded_*",
    ],
    "they preload a library, or need a run path, and a sanitizer's loading allows neither": [
        "test_environments.py::*",
        "test_host_state.py::test_intels_*",
        "test_calls.py::test_a_steady_call_allocates_nothing",
    ],
    "they count threads, and the thread sanitizer starts one of its own": [
        "test_linalg_lapack.py::test_mkl_starts_no_more_threads_than_it_may*",
    ],
    "NVRTC's output varies with a sanitizer's allocator": [
        "test_kernel_cache.py::test_ranks_that_start_at_once_*",
    ],
    "they build or run a whole example, on code that other tests reach": [
        "test_clean_install.py::*",
        "test_docs.py::*",
        "test_communicators.py::*",
        "test_device_addresses.py::*",
        "test_example.py::*",
        "test_fortran.py::*",
        "test_generator.py::test_each_wrong_call_*",
        "test_generator.py::test_the_build_*",
        "test_generator.py::test_the_example_*",
        "test_hosts.py::*",
        "test_life_cycle.py::*",
        "test_run.py::*Tpetra*",
        "test_same_bits_in_a_kernel.py::*",
    ],
    "they take long there, on code that shorter tests reach": [
        "test_call_site.py::*",
        "test_derivatives.py::test_a_long_sequence_*",
        "test_derivatives_as_pytorch.py::test_a_model_of_each_kind_*",
        "test_derivatives_as_pytorch.py::test_an_exported_clamp_*",
        "test_doctor.py::test_it_tries_*",
        "test_export_traps.py::*",
        "test_exported_models.py::*float64*",
        "test_exported_models.py::*Recurrent-dynamo*",
        "test_gpu_source.py::test_nvrtc_*",
        "test_gpu_source.py::test_the_tile_*",
        "test_gpu_source.py::test_random_*",
        "test_kernel_cache.py::test_each_kernel_compiles_*",
        "test_linalg_behaviour.py::test_qr_of_more_rows_*",
        "test_linalg_lapack.py::test_pytorch_and_dpnp_*",
        "test_linalg_numpy_suite.py::*",
        "test_linalg_small_batches.py::*-bytes*",
        "test_recording_failures.py::test_a_full_disk_*",
        "test_recording_failures.py::test_a_kill_*",
        "test_recording_failures.py::test_a_sudden_end_*200000*",
        "test_edited_files.py::*xarray*",
        "test_recorded_rows.py::test_an_epoch_*",
        "test_runs.py::test_a_real_launcher_*",
    ],
}


def is_left_out(item):
    name = f"{item.path.name}::{item.name}"
    return any(fnmatch.fnmatch(name, pattern) for group in LEFT_OUT.values() for pattern in group)
