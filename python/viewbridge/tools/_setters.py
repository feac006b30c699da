"""One function for each slot, as in C++. Together they make up one tool."""

from collections.abc import Callable

from viewbridge import _core
from viewbridge.tools._tool import Tool, update

Callback = Callable[..., object] | None


class _Slots(Tool):
    def __init__(self) -> None:
        self._callbacks = _core.Callbacks()

    def _begin(self) -> Callable[[bool], None]:
        return self._callbacks.stop

    def set(self, functions: dict[str, object]) -> None:
        update(self._callbacks, functions, self.requires_global_fencing)
        self.start()


_slots = _Slots()


def _setter(name: str) -> Callable[[Callback], None]:
    def set_callback(function: Callback) -> None:
        _slots.set({name: function})

    set_callback.__name__ = set_callback.__qualname__ = f"set_{name}_callback"
    set_callback.__doc__ = f"Call `function` at each {name}. None clears it."
    return set_callback


def set_requires_global_fencing(requires: bool) -> None:
    """Choose whether these callbacks find the device idle at kernels and regions."""
    _slots.requires_global_fencing = requires
    _slots.set({})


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
