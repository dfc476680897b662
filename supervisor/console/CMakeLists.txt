bulkhead_part(console USES model os support)
target_compile_definitions(console PRIVATE SPDLOG_FMT_EXTERNAL=1)
