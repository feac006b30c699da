# Each target does its own set-up. CONTRIBUTING.md describes the variables.
KOKKOS ?= distribution
PORTS ?= hip sycl arm
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
export PYTHON Kokkos_ROOT
$(if $(SANITIZE),$(eval include dev/sanitizers.mk))

kokkos := $(if $(Kokkos_ROOT),custom-$(firstword $(shell echo '$(Kokkos_ROOT)' | cksum)),$(KOKKOS))
build := build/$(kokkos)$(SANITIZE:%=-%)
venv := $(if $(SANITIZE),$(build)/venv,.venv)
wheel := $(if $(SANITIZE),$(build),build)/wheel
venv_python := $(venv)/bin/python
pytest := VIEWBRIDGE_TEST_BUILD=$(build) $(pytest_variables) $(venv_python) -m pytest $(pytest_options)
stub := python/viewbridge/_core.pyi
cpp_files = $(shell git ls-files -co --exclude-standard '*.cpp' '*.hpp' '*.c' '*.h')

# $(call prepare,GROUP): the environment with that group's packages, the wheel, and a build folder.
define prepare
	@dev/python_environment.sh $(1)
	@dev/kokkos.sh $(kokkos) $(build)
	@$(if $(SANITIZE),dev/sanitized_environment.sh $(SANITIZE) $(build))
	@dev/wheel.sh $(venv) $(wheel)
	@cmake -S dev -B $(build) -C $(build)/kokkos.cmake --log-level=WARNING -Wno-dev \
	  -Dviewbridge_DIR="$$($(venv_python) -m viewbridge --cmake-dir)" -DGROUP=$(1)
endef

.NOTPARALLEL:
.PHONY: demo demo-fortran test test-cpp test-library test-install test-ports bench docs stub lint format clean

demo:
	$(call prepare,demo)
	@cmake --build $(build) -j $(JOBS) --target lorenz96
	cd $(build) && lorenz96/lorenz96 $(ARGS)

demo-fortran:
	@dev/demo_fortran.sh $(JOBS)

test-cpp:
	@dev/googletest.sh
	$(call prepare,test)
	@cmake --build $(build) -j $(JOBS) --target cpp_tests
	ctest --test-dir $(build) -j $(JOBS) --output-on-failure --no-tests=error

test: test-cpp
	@cmake --build $(build) -j $(JOBS) --target python_tests
	$(pytest) $(ARGS)

test-library:
	@dev/test_library.sh $(JOBS)

test-install:
	$(call prepare,test)
	$(pytest) tests/install $(ARGS)

test-ports:
	@dev/googletest.sh
	@dev/python_environment.sh test
	@dev/wheel.sh .venv build/wheel
	@for port in $(PORTS); do dev/ports/$$port.sh $(JOBS) || exit; done

bench:
	$(call prepare,bench)
	@cmake --build $(build) -j $(JOBS) --target call_overhead fortran_overhead guard_overhead tool_overhead column_physics molecular_dynamics gpu_benchmarks
	$(build)/benchmarks/call_overhead
	$(build)/benchmarks/fortran_overhead
	$(build)/benchmarks/tool_overhead
	[ ! -e $(build)/benchmarks/whole_step ] || $(build)/benchmarks/whole_step
	$(build)/column_physics/column_physics
	$(build)/molecular_dynamics/molecular_dynamics
	$(venv_python) benchmarks/arrays.py
	$(venv_python) benchmarks/linalg.py
	$(venv_python) benchmarks/small_matrices.py
	$(venv_python) benchmarks/recording.py
	$(venv_python) benchmarks/networks.py
	$(venv_python) benchmarks/gpu_networks.py
	$(venv_python) benchmarks/guard.py $(build)
	$(venv_python) benchmarks/derivatives.py
	$(venv_python) benchmarks/start_up.py
	$(venv_python) benchmarks/in_kernel.py $(build)
	$(venv_python) benchmarks/compile_time.py $(build)

docs:
	@dev/python_environment.sh docs
	@command -v doxygen >/dev/null || { echo "Doxygen is missing. On Debian: apt-get install doxygen"; exit 1; }
	@rm -rf build/docs && mkdir -p build/docs
	doxygen docs/site/Doxyfile
	grep -h -A1 --group-separator= '^ *!>' fortran/*.inc >build/docs/fortran.txt
	.venv/bin/python -m sphinx -q --fail-on-warning --conf-dir docs/site --doctree-dir build/docs/doctrees . build/docs/html
	@cp build/docs/html/README.html build/docs/html/index.html
	@echo "Open build/docs/html/index.html"

stub:
	@dev/python_environment.sh lint
	@dev/wheel.sh .venv build/wheel
	.venv/bin/python dev/stub/write.py >build/_core.pyi
	@mv build/_core.pyi $(stub)

lint:
	@dev/googletest.sh
	$(call prepare,lint)
	@.venv/bin/clang-format --dry-run --Werror $(cpp_files)
	$(venv_python) -m ruff format --check
	$(venv_python) -m ruff check
	@$(venv_python) dev/stub/write.py | diff -u $(stub) - || { echo "Run make stub."; exit 1; }
	$(venv_python) -m mypy
	$(venv_python) dev/released_names.py
	@cmake --build $(build) --target generated_headers
	$(venv_python) dev/clang_tidy.py --jobs $(JOBS) build/wheel $(build)

format:
	@dev/python_environment.sh lint
	@.venv/bin/clang-format -i $(cpp_files)
	$(venv_python) -m ruff check --fix-only
	$(venv_python) -m ruff format

clean:
	rm -rf build .venv
