find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED CONFIG)
include(GoogleTest)

# Each test program has one CTest label, and the target LABEL_tests builds the programs that have it.
add_custom_target(unit_tests)      # The default. CI also runs these under ASan and UBSan.
add_custom_target(threaded_tests)  # The same, and under TSan too.
add_custom_target(system_tests)    # These start real workers or whole commands, and run without sanitizers.

# bulkhead_test(NAME [LABEL label] [USES targets...] [RUNS programs...]): one test program from the folder's sources.
function(bulkhead_test name)
  cmake_parse_arguments(TEST "" "LABEL" "USES;RUNS" ${ARGN})
  if(NOT TEST_LABEL)
    set(TEST_LABEL unit)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE bulkhead_options ${TEST_USES} GTest::gmock GTest::gtest_main)
  if(TEST_RUNS)
    add_dependencies(${name} ${TEST_RUNS})
  endif()
  add_dependencies(${TEST_LABEL}_tests ${name})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 600 LABELS ${TEST_LABEL})
endfunction()

# The system's own Python comes first, since it is the one that sees apt's modules.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

# pytest_test(NAME FILE [WRAPPER]): one file of pytest's tests, run on the built program.
function(pytest_test name file)
  add_test(NAME ${name}
    COMMAND ${ARGN} ${TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS system
    ENVIRONMENT "BULKHEAD_BIN=$<TARGET_FILE:bulkhead>;PYTHONPATH=${PROJECT_SOURCE_DIR}/python")
endfunction()

pytest_test(Serve.Protocol ../python/tests/test_protocol.py)
pytest_test(Serve.Server ../python/tests/test_server.py)
pytest_test(Python.Runner ../python/tests/test_runner.py)
pytest_test(Python.GpuArrays ../python/tests/test_gpu_arrays.py)

add_subdirectory(config)
add_subdirectory(deployment)
add_subdirectory(structure)
add_subdirectory(compiler)
add_subdirectory(recording)
add_subdirectory(reports)
add_subdirectory(end_to_end)
add_subdirectory(xids)
add_subdirectory(metrics)
add_subdirectory(isolation)
add_subdirectory(scheduling)
add_subdirectory(ipc)
add_subdirectory(support)
add_subdirectory(kernels)
add_subdirectory(explain)
add_subdirectory(stand_ins)
add_subdirectory(processes)
add_subdirectory(engine)
