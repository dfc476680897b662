# The supervisor looks for its worker and its compiler beside itself. So these have the real programs' names, and the
# tests that run them are built into this folder too.
add_executable(stand_in_worker worker.cpp)
add_executable(stand_in_compiler compiler.cpp)
set_target_properties(stand_in_worker PROPERTIES OUTPUT_NAME bulkhead-worker)
set_target_properties(stand_in_compiler PROPERTIES OUTPUT_NAME bulkhead-compile)
foreach(program stand_in_worker stand_in_compiler)
  target_link_libraries(${program} PRIVATE bulkhead_options ipc os)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/stand_ins)
endforeach()
