if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_library(YAML_LIBRARY yaml REQUIRED)
set(select ${PROJECT_SOURCE_DIR}/tools/select)
add_library(wick_selection_reader STATIC ${select}/selection_file.c ${select}/support.c)
target_include_directories(wick_selection_reader PUBLIC ${select})
target_link_libraries(wick_selection_reader PRIVATE wick_flags ${YAML_LIBRARY})

add_library(wick_fuzz_targets STATIC bundle.c files.c models.c selection.c session.c targets.c)
target_include_directories(wick_fuzz_targets PUBLIC ..)
target_link_libraries(wick_fuzz_targets PUBLIC wick_flags wick_static wick_selection_reader)

add_executable(fuzz_replay replay.c)
target_link_libraries(fuzz_replay PRIVATE wick_fuzz_targets wick_test_support)
set_target_properties(fuzz_replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME fuzz_replay COMMAND fuzz_replay WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

# The rest is for the build that ./run makes.
if(NOT WICK_SANITIZE MATCHES "fuzzer")
  return()
endif()
add_executable(fuzzer fuzzer.c mutate.c)
target_link_libraries(fuzzer PRIVATE wick_fuzz_targets)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

# With UBSAN_OPTIONS=halt_on_error=0, one run lists all the undefined behaviour that it meets.
# Tracing comparisons of numbers costs a fifth of the time; those of strings are traced regardless.
target_compile_options(wick_objects PRIVATE -fsanitize-recover=undefined
  -fno-sanitize-coverage=trace-cmp)
set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/base/pool.c TARGET_DIRECTORY wick_objects
  APPEND PROPERTY COMPILE_DEFINITIONS WK_NEVER_REUSE_BLOCKS)

# Coverage of these would only slow the search down. They keep the sanitizers, with which clang
# takes minutes to optimise one unrolled kernel.
get_property(kernels DIRECTORY ${PROJECT_SOURCE_DIR}/src/kernels PROPERTY BUILDSYSTEM_TARGETS)
foreach(target fuzzer wick_fuzz_targets ${kernels})
  target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link)
endforeach()
foreach(target ${kernels})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
