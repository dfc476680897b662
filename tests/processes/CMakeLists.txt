bulkhead_test(processes_tests LABEL threaded USES ipc os processes RUNS stand_in_worker stand_in_compiler)
set_target_properties(processes_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_ins)
