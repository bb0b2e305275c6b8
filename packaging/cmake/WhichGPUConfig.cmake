# What find_package(WhichGPU) loads from PREFIX/share/cmake/WhichGPU. It defines whichgpu_detect().

# The binary that was installed with this file, even where its prefix is not on PATH.
get_filename_component(_whichgpu_bin "${CMAKE_CURRENT_LIST_DIR}/../../../bin" ABSOLUTE)
find_program(WHICHGPU_EXECUTABLE whichgpu PATHS "${_whichgpu_bin}" NO_DEFAULT_PATH)
unset(_whichgpu_bin)

include("${CMAKE_CURRENT_LIST_DIR}/WhichGPU.cmake")
