bulkhead_part(worker_isolation USES worker worker_cuda fmt::fmt-header-only)

if(BULKHEAD_HAS_CUDA)
  # Machine code too, since a driver older than the toolkit cannot compile its PTX.
  get_directory_property(targets DIRECTORY ${PROJECT_SOURCE_DIR}/kernels DEFINITION targets)
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/matmul.fatbin)
  add_custom_command(
    OUTPUT ${fatbin}
    COMMAND ${NVCC} -fatbin -std=c++17 ${targets} -I${PROJECT_SOURCE_DIR}
            $<$<BOOL:${BULKHEAD_WERROR}>:-Werror=all-warnings> -o ${fatbin} ${CMAKE_CURRENT_SOURCE_DIR}/matmul.cu
    DEPENDS matmul.cu control.hpp
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(worker_isolation PRIVATE ${fatbin})
  bulkhead_embed(worker_isolation matmul_fatbin ${fatbin})
endif()

bulkhead_program(bulkhead-isolation USES worker_cuda worker_isolation fmt::fmt-header-only)
