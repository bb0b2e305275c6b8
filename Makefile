PREFIX ?= /usr/local
DESTDIR ?=
CARGO ?= cargo
# Relative by default, since make cannot name a file below a folder that has a space in its name.
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
DEBUG := $(TARGET_DIR)/debug/whichgpu
# Only `make release` writes this copy, so that no other build's leftover is ever installed.
RELEASE := $(TARGET_DIR)/dist/whichgpu
WASM := wasm32-unknown-unknown
PYTHON_TOOLS := $(TARGET_DIR)/python-tools
WHEEL_TOOLS := $(TARGET_DIR)/wheel-tools
WITH_WHEEL_TOOLS := PATH="$(abspath $(WHEEL_TOOLS))/bin:$$PATH"
# A folder may have a space in its name. Some shells leave the ~ of PREFIX=~/.local to us, and quotes would keep it.
quoted = "$(patsubst ~,$$HOME,$(patsubst ~/%,$$HOME/%,$(1)))"
ROOT := $(call quoted,$(DESTDIR)$(PREFIX))
SHARE := $(ROOT)/share
PROBES := $(filter-out sdk scanner-sdk,$(notdir $(wildcard probes/*)))
STAND_INS := offload-arch amdgpu-arch nvptx-arch rocm_agent_enumerator
FUZZ_SECONDS ?= 300
# What runs a cross-built binary, which writes its own man page and completions.
EMULATOR ?=
# The installed manual has no source tree beside it, so a link into that becomes a path.
UNLINK_SOURCES := s|\[`\([^]`]*\)`\](\.\./\1)|`\1` in the source|g; s|\[\([^][]*\)\](\.\./\([^)]*\))|\1 (`\2` in the source)|g

# These two are for the scripts in packaging/.
export VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# The time of the last commit, which is also that of every file in a source archive.
SOURCE_DATE_EPOCH ?= $(shell test -e .git && git log -1 --format=%ct || date -r Cargo.toml +%s)
deb source: export SOURCE_DATE_EPOCH := $(SOURCE_DATE_EPOCH)
SOURCE := $(TARGET_DIR)/source/whichgpu-$(VERSION).tar.gz
# zig links against an old glibc, so that the wheel installs on systems older than the one that built it.
WHEEL_FLAGS ?= $(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux2014)

# A test named …_with_PROGRAM needs that program, and is left out where it is missing.
missing = $(if $(shell command -v $(2)),,$(1))
MISSING = $(strip $(foreach program,bwrap cmake dpkg jsonschema strace,$(call missing,$(program),$(program))) $(call missing,clang,clang-22))

# Crates outside the workspace.
PLUGINS := examples/vulkaninfo examples/sycl-ls examples/xpu-smi tests/planted

.PHONY: demo test regenerate bench-fuzz lint lint-windows lint-macos test-windows bench fuzz release install wasm-target
.PHONY: notices source deb rpm wheel sdist crates
.PHONY: check-install check-deb check-rpm check-wheel check-crates check-reproducible check-aarch64 check-licences
.PHONY: check-installers

demo: wasm-target
	$(CARGO) build --locked
	@echo; echo "This machine:"
	@$(DEBUG) || case $$? in 1|3) ;; *) exit 1;; esac
	@echo; echo "A recorded machine with eight GPUs:"
	@$(DEBUG) --from tests/machines/eight-mi300x.json

test: wasm-target
	$(CARGO) test --locked -- $(addprefix --skip with_,$(MISSING))
	$(CARGO) test --locked -p whichgpu-probe -p whichgpu-scanner --all-features --target-dir $(TARGET_DIR)/probes
	for example in sycl-ls xpu-smi; do \
	  $(CARGO) test --locked --manifest-path examples/$$example/Cargo.toml --target-dir $(TARGET_DIR)/probes || exit; done
	$(if $(shell command -v python3),WHICHGPU_BINARY="$(or $(WHICHGPU_BINARY),$(abspath $(DEBUG)))" python3 -m unittest discover -s tests/python,@echo "Left out: the tests that need python3")
	@$(if $(MISSING),echo "Left out: the tests that need $(MISSING)")

# The SDKs' bindings after a change to the WIT, the links in the sandbox's package, the version of each built-in whose
# module has changed, and the snapshots. A module holds its version, so the last run records the modules once they have
# the new ones.
regenerate: wasm-target
	WHICHGPU_REGENERATE=1 $(CARGO) test --test e2e generated::the_
	WHICHGPU_REGENERATE=1 $(CARGO) test --test e2e generated::a_built_in
	for workspace in . fuzz; do $(CARGO) update --workspace --manifest-path $$workspace/Cargo.toml || exit; done
	WHICHGPU_REGENERATE=1 $(CARGO) test --test e2e generated::a_built_in
	WHICHGPU_REGENERATE=1 $(CARGO) test --test cases snapshot::

# The probes are checked apart from the host, whose features would otherwise change and rebuild wasmtime.
lint: wasm-target $(PYTHON_TOOLS)/installed
	$(CARGO) fmt --all --check
	for crate in $(PLUGINS) examples/installer; do $(CARGO) fmt --check --manifest-path $$crate/Cargo.toml || exit; done
	rustfmt --check --edition 2024 host/crates/kit/template/*.rs host/crates/kit/template/scanner/*.rs fuzz/fuzz_targets/*.rs
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked -p whichgpu --no-default-features -- -D warnings
	$(CARGO) clippy --locked --manifest-path examples/installer/Cargo.toml --target-dir $(TARGET_DIR) -- -D warnings
	$(CARGO) clippy --locked --all-targets $(addprefix --package=,whichgpu-probe whichgpu-scanner $(PROBES)) --target $(WASM) --target-dir $(TARGET_DIR)/probes -- -D warnings
	for crate in $(PLUGINS); do \
	  $(CARGO) clippy --locked --all-targets --manifest-path $$crate/Cargo.toml --target $(WASM) --target-dir $(TARGET_DIR)/probes -- -D warnings || exit; done
	$(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml --target-dir $(TARGET_DIR)/probes -- -D warnings
	$(PYTHON_TOOLS)/bin/ruff format --check
	$(PYTHON_TOOLS)/bin/ruff check
	$(PYTHON_TOOLS)/bin/mypy

# Needs MinGW's gcc for wasmtime's C helpers.
lint-windows: wasm-target
	$(CARGO) clippy --locked --target x86_64-pc-windows-gnu -- -D warnings

# The one crate with code of its own for macOS; the rest would need Apple's C compiler.
lint-macos:
	$(CARGO) clippy --locked -p whichgpu-machine --target aarch64-apple-darwin -- -D warnings

# Needs MinGW's gcc, which takes no space in a folder's name, and Wine.
# Without Cranelift, which no test here needs, the build is much shorter.
test-windows: wasm-target
	$(CARGO) build --locked -p whichgpu --no-default-features --features cli --target x86_64-pc-windows-gnu
	WHICHGPU_EXE="$(abspath $(TARGET_DIR))"/x86_64-pc-windows-gnu/debug/whichgpu.exe python3 -m unittest discover -s tests/wine

bench: release
	$(CARGO) build --locked --release --manifest-path examples/installer/Cargo.toml --target-dir $(TARGET_DIR)
	$(CARGO) build --locked --example write-hostile-plugins
	CARGO=$(CARGO) python3 tests/bench/bench.py $(TARGET_DIR)

# Needs cargo-fuzz.
bench-fuzz: release
	CARGO=$(CARGO) python3 tests/bench/fuzzers.py $(TARGET_DIR)

fuzz:
	mkdir -p fuzz/corpus/parsers
	for input in probes/*/cases/*/input.txt $$(find probes/*/cases -name properties -o -name devices -type f); do \
	  cp $$input fuzz/corpus/parsers/$$(echo $$input | tr / -); done
	$(CARGO) fuzz run --sanitizer none --debug-assertions parsers -- -max_total_time=$(FUZZ_SECONDS) -timeout=5

# In a checkout, other flags than those of a plain `cargo build --release` would have the two rebuild each other's work.
release: wasm-target
	$(if $(wildcard vendor),packaging/without-folder-names) $(CARGO) build --locked --release -p whichgpu --bin whichgpu
	mkdir -p $(dir $(RELEASE))
	install -m 755 $(TARGET_DIR)/$(addsuffix /,$(CARGO_BUILD_TARGET))release/whichgpu $(RELEASE)

# By its sources, so that `sudo make install` after `make release` needs no cargo.
$(RELEASE): Makefile Cargo.toml Cargo.lock $(shell find host probes wit ! -type l)
	$(MAKE) release

install: $(RELEASE)
	install -d $(ROOT)/bin $(ROOT)/libexec/whichgpu \
	  $(addprefix $(SHARE)/,man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d doc/whichgpu/docs cmake/WhichGPU) \
	  $(addprefix $(SHARE)/whichgpu/,wit/scanner policy.d probes catalog.d) \
	  $(if $(filter /usr,$(PREFIX)),$(foreach folder,policy.d probes catalog.d,$(call quoted,$(DESTDIR)/etc/whichgpu/$(folder))))
	install -m 755 $(RELEASE) $(ROOT)/bin/whichgpu
	for name in $(STAND_INS); do ln -sf ../../bin/whichgpu $(ROOT)/libexec/whichgpu/$$name; done
	install -m 644 docs/report.schema.json $(SHARE)/whichgpu
	install -m 644 wit/probe.wit $(SHARE)/whichgpu/wit
	install -m 644 wit/scanner/scanner.wit $(SHARE)/whichgpu/wit/scanner
	install -m 644 README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT host/crates/core/data/CREDITS $(SHARE)/doc/whichgpu
	umask 022 && for page in docs/*.md; do sed '$(UNLINK_SOURCES)' $$page > $(SHARE)/doc/whichgpu/$$page || exit; done
	ln -sf ../../../whichgpu/report.schema.json $(SHARE)/doc/whichgpu/docs
	install -m 644 examples/cmake/WhichGPU.cmake packaging/cmake/WhichGPUConfig.cmake $(SHARE)/cmake/WhichGPU
	umask 022 && sed 's/@VERSION@/$(VERSION)/' packaging/cmake/WhichGPUConfigVersion.cmake.in \
	  > $(SHARE)/cmake/WhichGPU/WhichGPUConfigVersion.cmake
	umask 022 && $(EMULATOR) $(RELEASE) generate man > $(SHARE)/man/man1/whichgpu.1
	umask 022 && $(EMULATOR) $(RELEASE) generate completions bash > $(SHARE)/bash-completion/completions/whichgpu
	umask 022 && $(EMULATOR) $(RELEASE) generate completions zsh > $(SHARE)/zsh/site-functions/_whichgpu
	umask 022 && $(EMULATOR) $(RELEASE) generate completions fish > $(SHARE)/fish/vendor_completions.d/whichgpu.fish

notices:
	CARGO=$(CARGO) packaging/write_notices.py > LICENSE-THIRD-PARTY || { rm LICENSE-THIRD-PARTY; exit 1; }

source:
	packaging/build-source $(SOURCE)

deb: $(RELEASE) notices
	packaging/build-deb "$(abspath $(TARGET_DIR))"

rpm: source
	packaging/build-rpm "$(abspath $(TARGET_DIR))" "$(abspath $(SOURCE))"

wheel: wasm-target notices $(WHEEL_TOOLS)/installed
	rm -f $(TARGET_DIR)/wheels/whichgpu-*.whl
	$(WITH_WHEEL_TOOLS) packaging/without-folder-names maturin build --release $(WHEEL_FLAGS) --out $(TARGET_DIR)/wheels

sdist: notices $(WHEEL_TOOLS)/installed
	$(WITH_WHEEL_TOOLS) maturin sdist --out $(TARGET_DIR)/wheels

crates: wasm-target
	packaging/build-crates "$(abspath $(TARGET_DIR))"

check-install: deb rpm wheel sdist
	packaging/check-install "$(abspath $(TARGET_DIR))"

check-deb: deb
	lintian --fail-on error,warning $(TARGET_DIR)/debian/whichgpu_*.deb

check-rpm: rpm
	rpmlint --strict --config packaging/rpm/rpmlint.toml $(TARGET_DIR)/rpm/SRPMS/*.rpm $(TARGET_DIR)/rpm/RPMS/*/*.rpm

check-wheel: wheel
	$(WITH_WHEEL_TOOLS) packaging/check-wheel $(TARGET_DIR)/wheels/whichgpu-*.whl

check-crates: crates
	packaging/check-crates "$(abspath $(TARGET_DIR))"

check-reproducible: wasm-target source
	packaging/check-reproducible $(SOURCE)

check-aarch64: wasm-target
	packaging/check-aarch64 "$(abspath $(TARGET_DIR))"

check-installers: wasm-target
	$(CARGO) build --locked
	python3 packaging/check_installers.py $(DEBUG)

check-licences:
	$(CARGO) deny --locked --workspace check licenses sources

wasm-target:
	@test -n "$(WHICHGPU_PREBUILT_PROBES)" || test -d "$$(rustc --print target-libdir --target $(WASM))" || rustup target add $(WASM)

$(TARGET_DIR)/%-tools/installed: packaging/%-tools.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@
