bulkhead_test(support_tests USES os support)
