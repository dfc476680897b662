bulkhead_part(config_syntax USES support Boost::headers fmt::fmt-header-only yaml-cpp::library)
