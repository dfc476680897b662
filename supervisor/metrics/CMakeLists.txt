bulkhead_part(metrics USES model os support Boost::headers)
