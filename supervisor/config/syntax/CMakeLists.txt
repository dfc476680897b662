bulkhead_part(config_syntax USES support fmt::fmt-header-only yaml-cpp::library)
