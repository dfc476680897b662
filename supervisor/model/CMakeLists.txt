bulkhead_part(model USES ipc os support)
