bulkhead_test(engine_tests LABEL threaded USES config engine ipc os processes run_folder xids RUNS stand_in_worker stand_in_compiler)
set_target_properties(engine_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_ins)
