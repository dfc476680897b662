bulkhead_part(xids USES os support fmt::fmt-header-only ${CMAKE_DL_LIBS})
