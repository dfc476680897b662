bulkhead_part(config_syntax USES support ${YAML_CPP_ARCHIVE})
