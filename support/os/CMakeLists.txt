bulkhead_part(os USES support Boost::headers Threads::Threads)
target_compile_definitions(os PRIVATE BOOST_PROCESS_USE_STD_FS)
