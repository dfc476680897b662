bulkhead_part(kernels USES ipc)
# With fused multiply-adds, the same seed would give other bytes on another device.
target_compile_options(kernels PRIVATE -ffp-contract=off -fno-strict-aliasing)

if(BULKHEAD_HAS_CUDA)
  # Machine code for each family that this toolkit knows, and PTX for any other, which the driver compiles once.
  execute_process(COMMAND ${NVCC} --list-gpu-code OUTPUT_VARIABLE known)
  set(targets -gencode=arch=compute_75,code=compute_75)
  foreach(family 80 90 100 120)
    if(known MATCHES "sm_${family}\n")
      list(APPEND targets -gencode=arch=compute_${family},code=sm_${family})
    endif()
  endforeach()

  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/runner.fatbin)
  add_custom_command(
    OUTPUT ${fatbin}
    COMMAND ${NVCC} -fatbin -std=c++17 -fmad=false --expt-relaxed-constexpr ${targets} -I${PROJECT_SOURCE_DIR}
            $<$<BOOL:${BULKHEAD_WERROR}>:-Werror=all-warnings>
            -MD -MF ${fatbin}.d -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/runner.cu
    DEPENDS runner.cu
    DEPFILE ${fatbin}.d
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(kernels PRIVATE ${fatbin})
  bulkhead_embed(kernels runner_fatbin ${fatbin})
endif()
