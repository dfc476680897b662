bulkhead_part(doctor_command USES compiler_toolchain config engine ipc os processes support xids fmt::fmt-header-only)
