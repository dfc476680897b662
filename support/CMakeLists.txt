bulkhead_part(support USES Boost::headers fmt::fmt-header-only xxHash::header_only)
add_subdirectory(os)
