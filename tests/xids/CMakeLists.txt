# Has the name of the real NVML, so the watcher finds this one already loaded.
add_library(fake_nvml SHARED fake_nvml/fake_nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
target_link_libraries(fake_nvml PRIVATE bulkhead_options)

bulkhead_test(xids_tests LABEL threaded USES xids commands fake_nvml)
