# Has the name of the real NVML, so the watcher finds this one already loaded.
add_library(fake_nvml SHARED fake_nvml/fake_nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
target_link_libraries(fake_nvml PRIVATE bulkhead_options)
# Like the real library, it has its own names for the C interface's types, which UBSan would call a mismatch.
target_compile_options(fake_nvml PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>)

bulkhead_test(xids_tests LABEL threaded USES xids commands fake_nvml)
