# It measures the machine that it is built on, so unlike the library it is tuned for that one.
add_library(wick_limits MODULE EXCLUDE_FROM_ALL limits.c)
target_link_libraries(wick_limits PRIVATE wick_flags)
# A source's options come after wick_flags, which forbids fusing a multiplication with an addition.
set_source_files_properties(limits.c PROPERTIES COMPILE_OPTIONS "-O2;-ffp-contract=fast")
if(NOT CMAKE_CROSSCOMPILING)
  target_compile_options(wick_limits PRIVATE -march=native)
endif()
set_target_properties(wick_limits PROPERTIES C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(load_costs EXCLUDE_FROM_ALL load_costs.c)
target_link_libraries(load_costs PRIVATE wick_flags wick_static)
set_target_properties(load_costs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
