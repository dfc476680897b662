bulkhead_part(xids USES os support ${CMAKE_DL_LIBS})
