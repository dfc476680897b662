bulkhead_part(os USES support Boost::headers Boost::process fmt::fmt-header-only Threads::Threads)
