bulkhead_part(engine USES
  config console ipc metrics os processes run_folder scheduling support xids
  fmt::fmt-header-only)
