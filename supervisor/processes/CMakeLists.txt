bulkhead_part(processes USES ipc model os scheduling support Boost::headers fmt::fmt-header-only)
