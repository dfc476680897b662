# What `cmake --install` lays out, and the packages that CPack makes of it.

include(GNUInstallDirs)

# The programs look for each other beside their own file, so the tree can be moved.
install(TARGETS bulkhead bulkhead-worker bulkhead-compile bulkhead-isolation)
install(DIRECTORY configs DESTINATION ${CMAKE_INSTALL_DATADIR}/bulkhead PATTERN bulkhead-runs EXCLUDE)
install(FILES packaging/config.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/bulkhead)
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_file(packaging/bulkhead.1.in bulkhead.1 @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bulkhead.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

install(CODE "set(bindir [[${CMAKE_INSTALL_BINDIR}]])" SCRIPT cmake/install_unit.cmake)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/cmake/package_kinds.cmake)
set(CPACK_PACKAGE_FILE_NAME bulkhead-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR Bulkhead)
set(CPACK_PACKAGE_CONTACT Bulkhead)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fault-isolating runner for CUDA kernels")
set(CPACK_PACKAGE_DESCRIPTION
  "Bulkhead runs batches of CUDA kernels in worker processes, so that a fault,\n"
  "a crash or a hang costs one job and one worker.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The cpu device compiles with it, and so does nvcc.
set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
# Not recommended, or apt would put a driver and a toolkit over those that the machine has from elsewhere.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit (>= 12.4) | nvidia-cuda-toolkit (>= 12.4), slurm-client")
include(CPack)
