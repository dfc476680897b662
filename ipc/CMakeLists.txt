bulkhead_part(ipc USES os Boost::headers)
