bulkhead_part(support USES fmt::fmt-header-only nlohmann_json::nlohmann_json xxHash::header_only)
add_subdirectory(os)
