bulkhead_test(compiler_tests USES compiler RUNS bulkhead-compile)
target_compile_definitions(compiler_tests PRIVATE BULKHEAD_COMPILE_PROGRAM="$<TARGET_FILE:bulkhead-compile>")
