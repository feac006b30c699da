# The settings of a run with SANITIZE. Options in the environment come last, and so win.

# Python's own allocator would hide a dead object from the sanitizer.
export PYTHONMALLOC := malloc
# Python never frees everything. Recording where each block came from doubles the time of an import.
export ASAN_OPTIONS := detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0:$(ASAN_OPTIONS)
export UBSAN_OPTIONS := print_stacktrace=1:$(UBSAN_OPTIONS)
# Not ignore_noninstrumented_modules, with which it misses races on the heap in our own code.
export TSAN_OPTIONS := halt_on_error=1:die_after_fork=0:suppressions=$(CURDIR)/dev/tsan.supp:$(TSAN_OPTIONS)

# A sanitizer's dlopen forgets its caller's run path, by which Intel's SYCL finds its own libraries.
pytest_variables := LD_LIBRARY_PATH=$(CURDIR)/.venv/lib$(LD_LIBRARY_PATH:%=:%) \
  OCL_ICD_FILENAMES=$${OCL_ICD_FILENAMES:-$(CURDIR)/.venv/lib/libintelocl.so}
# A report would be lost with the captured output of the process that it ends.
pytest_options := --sanitized --capture=sys $(if $(filter thread,$(SANITIZE)),-k thread)
