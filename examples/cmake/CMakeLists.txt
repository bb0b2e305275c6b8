cmake_minimum_required(VERSION 3.21)
project(example LANGUAGES NONE)

include(WhichGPU.cmake)
whichgpu_detect()
message(STATUS "vendor ${GPU_VENDOR}, HIP [${CMAKE_HIP_ARCHITECTURES}], CUDA [${CMAKE_CUDA_ARCHITECTURES}]")

# A real project goes on with enable_language(HIP) or enable_language(CUDA), for each list that is set.
