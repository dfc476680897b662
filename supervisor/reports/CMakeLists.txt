bulkhead_part(reports USES console model os run_folder support fmt::fmt-header-only)
bulkhead_embed(reports report_style ${CMAKE_CURRENT_SOURCE_DIR}/page.css)
