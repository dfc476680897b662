bulkhead_part(metrics USES model os support Boost::headers fmt::fmt-header-only)
