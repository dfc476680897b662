bulkhead_test(config_tests USES config Boost::headers)
