add_subdirectory(chaos)
add_subdirectory(doctor)
add_subdirectory(explain)
add_subdirectory(isolation)
add_subdirectory(run)
add_subdirectory(slurm)

bulkhead_part(commands USES console engine os reports run_command run_folder serving support xids fmt::fmt-header-only)

# Optimised like the rest, however long CLI11 takes: the linker keeps main.cpp's copies of the standard library's
# templates for the whole program.
bulkhead_program(bulkhead USES
  chaos_command commands console doctor_command explain_command isolation_command metrics run_command run_folder
  slurm_command
  CLI11::CLI11 fmt::fmt-header-only)
add_dependencies(bulkhead bulkhead-worker bulkhead-compile bulkhead-isolation)
