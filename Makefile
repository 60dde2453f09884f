PYTHON ?= $(firstword $(shell command -v python$(file <.python-version)) python3)
ENGINE ?= $(if $(shell docker info >/dev/null 2>&1 && echo up),docker,podman)
BUILD_FLAGS ?=
RUN_FLAGS ?=
# torch's CPU build is a tenth of the size of PyPI's. For a GPU, set this to nothing.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
SOURCES := $(shell find pyagent ns3-module ns3-scratch -name '*.py' -o -name '*.cc' -o -name '*.h')
NS3_WHEEL := .venv/ns3-3.44
# Rootless Podman maps the host's user to root unless told otherwise.
AS_HOST_USER = --user $(shell id -u):$(shell id -g) \
	$(if $(and $(findstring podman,$(ENGINE)),$(filter-out 0,$(shell id -u))),--userns=keep-id)

.PHONY: setup system demo test test-quick lint test-ns3-wheel test-sanitizers bench results docker-demo docker-test

setup: system .venv/built

system:
	@scripts/system-packages.sh g++ libns3-dev libzmq3-dev libprotozero-dev

.venv/installed: pyproject.toml constraints.txt .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and "Python 3.14 or later is needed: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(PIP) $(TORCH_INDEX:%=--extra-index-url %) --retries 1 --timeout 20 --no-deps --constraint constraints.txt torch
	$(PIP) --constraint constraints.txt --editable '.[test]'
	@touch $@

.venv/built: .venv/installed $(SOURCES) | system
	$(BIN)/pyagent build --kernels
	@touch $@

demo: setup
	$(BIN)/pyagent compare ding9
	$(BIN)/pyagent compare examples/grid.cc --routers native,queue-aware,graph-rl

test: setup lint
	@scripts/system-packages.sh chromium chromium-driver texlive-latex-base
	$(BIN)/pytest -q -n auto --maxprocesses 4
	@$(MAKE) --no-print-directory test-ns3-wheel

test-quick: .venv/installed
	$(BIN)/pytest -q -m 'not ns3 and not slow'

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(shell find ns3-module ns3-scratch benchmarks examples tests -name '*.cc' -o -name '*.h')

# The ns-3 project publishes its wheel for x86-64 and older Pythons only. We use just its C++ libraries.
test-ns3-wheel: setup
ifeq ($(shell uname -sm),Linux x86_64)
	@test -d $(NS3_WHEEL)/ns3 || $(PIP) --no-deps --python-version 3.12 --target $(NS3_WHEEL) ns3==3.44.post0
	PYAGENT_NS3=$(NS3_WHEEL)/ns3 $(BIN)/pytest -q tests/test_ns3_equals_mock.py tests/test_tcp.py tests/test_module.py
endif

# ns-3's own objects hold each other in cycles, which LeakSanitizer would report.
test-sanitizers: setup
	CXXFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS' \
	ASAN_OPTIONS=detect_leaks=0 $(BIN)/pytest -q -m ns3 -k 'not md1 and not stock and not closed_form' \
		tests/test_model.py tests/test_ns3_equals_mock.py tests/test_continuous.py tests/test_bridge.py \
		tests/test_class_rules.py tests/test_streams.py

bench: setup
	$(PIP) --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed

results: setup
	$(PIP) --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks.results $(STUDIES)

docker-demo:
	$(ENGINE) build $(BUILD_FLAGS) --tag pyagent --file docker/Dockerfile .
	@mkdir -p results
	$(ENGINE) run --rm --network=none $(AS_HOST_USER) $(RUN_FLAGS) --volume "$(CURDIR)/results:/results:z" pyagent

docker-test:
	$(ENGINE) build $(BUILD_FLAGS) --target test --tag pyagent-test --file docker/Dockerfile .
	$(ENGINE) run --rm --network=none $(RUN_FLAGS) pyagent-test
