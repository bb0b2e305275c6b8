# Builds kernel.cu with hipcc where there is an AMD GPU and no NVIDIA one, and otherwise with nvcc.
# `make TARGET=AMD` or `make TARGET=NVIDIA` overrides that. Without whichgpu, it is nvcc with its defaults.
WHICHGPU ?= whichgpu

has = $(shell $(WHICHGPU) vendor --vendor $(1) 2>/dev/null)
load = $(foreach line,$(shell $(WHICHGPU) env --format make --vendor $(1) 2>/dev/null),$(eval $(line)))

ifndef TARGET
TARGET := $(if $(call has,nvidia),NVIDIA,$(if $(call has,amd),AMD,NVIDIA))
endif

ifeq ($(TARGET),AMD)
$(call load,amd)
COMPILE := hipcc $(addprefix --offload-arch=,$(subst ;, ,$(GPU_TARGETS)))
else
$(call load,nvidia)
COMPILE := nvcc $(foreach sm,$(subst ;, ,$(CMAKE_CUDA_ARCHITECTURES)),-gencode=arch=compute_$(sm),code=sm_$(sm))
endif

kernel: kernel.cu
	$(COMPILE) -o $@ $<
