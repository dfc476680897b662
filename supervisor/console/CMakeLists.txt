bulkhead_part(console USES model os support fmt::fmt-header-only spdlog::spdlog_header_only)
