pytest_test(Structure.Includes test_includes.py)
set_property(TEST Structure.Includes APPEND PROPERTY ENVIRONMENT BULKHEAD_BUILD=${PROJECT_BINARY_DIR})
