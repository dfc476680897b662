bulkhead_test(end_to_end_tests LABEL system USES ipc nlohmann_json::nlohmann_json RUNS bulkhead)
target_compile_definitions(end_to_end_tests PRIVATE
  BULKHEAD_DEFAULT_BIN="${PROJECT_BINARY_DIR}/bin/bulkhead"
  BULKHEAD_DEFAULT_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  BULKHEAD_NVCC="${NVCC}")
