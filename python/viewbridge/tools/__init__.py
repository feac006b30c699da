"""Kokkos Tools in Python: annotations, callbacks and built-in tools. It is also `kokkos.tools`.

A name that is no `str` raises `TypeError`. A name with a null character, and the index of an
unknown section, raise `ValueError`.

As in C++, each callback of `Tool` also has a setter, such as
`set_begin_parallel_for_callback(function)`, and None clears it. The setters together make up one
tool.
"""

from viewbridge._core import (
    create_profile_section,
    declare_metadata,
    destroy_profile_section,
    mark_event,
    pop_region,
    profile_library_loaded,
    push_region,
    start_section,
    stop_section,
)
from viewbridge.tools._arguments import DeviceInfo, SpaceHandle, ValueRange, VariableInfo
from viewbridge.tools._built_in import Memory, Nvtx, Timer, Trace
from viewbridge.tools._region import region
from viewbridge.tools._report import read_report
from viewbridge.tools._setters import set_requires_global_fencing
from viewbridge.tools._setters import setter as _setter
from viewbridge.tools._tool import Tool

set_print_help_callback = _setter("print_help")
set_parse_args_callback = _setter("parse_args")
set_init_callback = _setter("init")
set_finalize_callback = _setter("finalize")
set_begin_parallel_for_callback = _setter("begin_parallel_for")
set_end_parallel_for_callback = _setter("end_parallel_for")
set_begin_parallel_reduce_callback = _setter("begin_parallel_reduce")
set_end_parallel_reduce_callback = _setter("end_parallel_reduce")
set_begin_parallel_scan_callback = _setter("begin_parallel_scan")
set_end_parallel_scan_callback = _setter("end_parallel_scan")
set_begin_fence_callback = _setter("begin_fence")
set_end_fence_callback = _setter("end_fence")
set_push_region_callback = _setter("push_region")
set_pop_region_callback = _setter("pop_region")
set_profile_event_callback = _setter("profile_event")
set_allocate_data_callback = _setter("allocate_data")
set_deallocate_data_callback = _setter("deallocate_data")
set_create_profile_section_callback = _setter("create_profile_section")
set_start_profile_section_callback = _setter("start_profile_section")
set_stop_profile_section_callback = _setter("stop_profile_section")
set_destroy_profile_section_callback = _setter("destroy_profile_section")
set_begin_deep_copy_callback = _setter("begin_deep_copy")
set_end_deep_copy_callback = _setter("end_deep_copy")
set_declare_metadata_callback = _setter("declare_metadata")
set_dual_view_sync_callback = _setter("dual_view_sync")
set_dual_view_modify_callback = _setter("dual_view_modify")
set_declare_input_type_callback = _setter("declare_input_type")
set_declare_output_type_callback = _setter("declare_output_type")
set_request_output_values_callback = _setter("request_output_values")
set_begin_context_callback = _setter("begin_context")
set_end_context_callback = _setter("end_context")
set_declare_optimization_goal_callback = _setter("declare_optimization_goal")

__all__ = [
    "DeviceInfo",
    "Memory",
    "Nvtx",
    "SpaceHandle",
    "Timer",
    "Tool",
    "Trace",
    "ValueRange",
    "VariableInfo",
    "create_profile_section",
    "declare_metadata",
    "destroy_profile_section",
    "mark_event",
    "pop_region",
    "profile_library_loaded",
    "push_region",
    "read_report",
    "region",
    "set_allocate_data_callback",
    "set_begin_context_callback",
    "set_begin_deep_copy_callback",
    "set_begin_fence_callback",
    "set_begin_parallel_for_callback",
    "set_begin_parallel_reduce_callback",
    "set_begin_parallel_scan_callback",
    "set_create_profile_section_callback",
    "set_deallocate_data_callback",
    "set_declare_input_type_callback",
    "set_declare_metadata_callback",
    "set_declare_optimization_goal_callback",
    "set_declare_output_type_callback",
    "set_destroy_profile_section_callback",
    "set_dual_view_modify_callback",
    "set_dual_view_sync_callback",
    "set_end_context_callback",
    "set_end_deep_copy_callback",
    "set_end_fence_callback",
    "set_end_parallel_for_callback",
    "set_end_parallel_reduce_callback",
    "set_end_parallel_scan_callback",
    "set_finalize_callback",
    "set_init_callback",
    "set_parse_args_callback",
    "set_pop_region_callback",
    "set_print_help_callback",
    "set_profile_event_callback",
    "set_push_region_callback",
    "set_request_output_values_callback",
    "set_requires_global_fencing",
    "set_start_profile_section_callback",
    "set_stop_profile_section_callback",
    "start_section",
    "stop_section",
]
