bulkhead_test(recording_tests LABEL threaded USES engine nlohmann_json::nlohmann_json)
