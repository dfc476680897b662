bulkhead_test(support_tests LABEL threaded USES os support)
