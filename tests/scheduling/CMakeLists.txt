bulkhead_test(scheduling_tests USES scheduling config engine)
