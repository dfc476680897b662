bulkhead_part(config_expressions USES config_syntax support fmt::fmt-header-only)
