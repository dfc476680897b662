bulkhead_test(metrics_tests LABEL threaded USES metrics)
