bulkhead_part(support USES ${XXHASH_ARCHIVE})
add_subdirectory(os)
