bulkhead_test(isolation_tests LABEL system USES isolation_command)
target_compile_definitions(isolation_tests PRIVATE BULKHEAD_HELPER="$<TARGET_FILE:bulkhead-isolation>")
