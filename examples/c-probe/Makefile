# Needs clang and lld.
CLANG ?= clang
WHICHGPU ?= whichgpu

gfx-lines.wasm: module.wasm
	$(WHICHGPU) probe build $<

module.wasm: probe.c
	$(CLANG) --target=wasm32 -O2 -Wall -Wextra -Werror -mbulk-memory -nostdlib -Wl,--no-entry -o $@ $<
