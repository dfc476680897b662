add_subdirectory(chaos)
add_subdirectory(doctor)
add_subdirectory(explain)
add_subdirectory(isolation)
add_subdirectory(run)
add_subdirectory(slurm)

bulkhead_part(commands USES chaos_command doctor_command engine explain_command isolation_command metrics os reports run_command run_folder serving slurm_command support xids)

# Optimised like the rest, however long CLI11 takes: the linker keeps this file's copies of the standard library's
# templates for the whole program.
add_executable(bulkhead main.cpp)
target_link_libraries(bulkhead PRIVATE commands)
add_dependencies(bulkhead bulkhead-worker bulkhead-compile bulkhead-isolation)
