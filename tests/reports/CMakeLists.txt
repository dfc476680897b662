bulkhead_test(reports_tests USES reports commands)
target_sources(reports_tests PRIVATE ../recording/recording.cpp)
