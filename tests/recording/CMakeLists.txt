bulkhead_test(recording_tests LABEL threaded USES console engine nlohmann_json::nlohmann_json)
