bulkhead_test(recording_tests USES engine)
