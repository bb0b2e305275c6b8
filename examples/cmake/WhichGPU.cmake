# whichgpu_detect([REQUIRED])
#
# Sets GPU_VENDOR, GPU_ARCH, GPU_COUNT, GPU_TARGETS, CMAKE_HIP_ARCHITECTURES and
# CMAKE_CUDA_ARCHITECTURES for this machine, leaving alone any that the user has set. Call it before
# enable_language(). WHICHGPU_OPTIONS is a list of further flags, such as "--vendor;amd".
function(whichgpu_detect)
  cmake_parse_arguments(PARSE_ARGV 0 ARG REQUIRED "" "")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "whichgpu_detect takes only REQUIRED, and not ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  find_program(WHICHGPU_EXECUTABLE whichgpu)
  set(answer "${CMAKE_CURRENT_BINARY_DIR}/whichgpu.cmake")
  set(status 1)
  set(messages "whichgpu is not installed")
  if(WHICHGPU_EXECUTABLE)
    execute_process(
      COMMAND "${WHICHGPU_EXECUTABLE}" env --format cmake ${WHICHGPU_OPTIONS}
      OUTPUT_FILE "${answer}" ERROR_VARIABLE messages RESULT_VARIABLE status)
    # Where it could not be started, the status is the reason.
    if(NOT status EQUAL 0 AND messages STREQUAL "")
      set(messages "cannot run ${WHICHGPU_EXECUTABLE}: ${status}; `cmake -U WHICHGPU_EXECUTABLE` searches again")
    endif()
  endif()
  if(ARG_REQUIRED AND NOT status EQUAL 0)
    message(FATAL_ERROR "${messages}")
  elseif(NOT messages STREQUAL "")
    message(WARNING "${messages}")
  endif()
  if(NOT status EQUAL 0)
    return()
  endif()

  set(wanted "")
  foreach(name GPU_VENDOR GPU_ARCH GPU_COUNT GPU_TARGETS CMAKE_HIP_ARCHITECTURES CMAKE_CUDA_ARCHITECTURES)
    if(NOT DEFINED ${name})
      list(APPEND wanted ${name})
    endif()
  endforeach()
  # CMake itself reads this variable as the user's choice.
  if(DEFINED ENV{CUDAARCHS})
    list(REMOVE_ITEM wanted CMAKE_CUDA_ARCHITECTURES)
  endif()
  include("${answer}")
  foreach(name IN LISTS wanted)
    if(DEFINED ${name})
      set(${name} "${${name}}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()
