find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(wick_test_support STATIC ${support})
target_include_directories(wick_test_support PUBLIC . ${CMOCKA_INCLUDE_DIR})
target_link_libraries(wick_test_support PUBLIC wick_flags wick_static ${CMOCKA_LIBRARY} m)

# Each AREA/test_NAME.c is one program, AREA_NAME, which runs in this folder.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${programs})
  string(REGEX REPLACE "^(.*)/test_(.*)\\.c$" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE wick_test_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

# These two stand in for functions that the library calls, and make them fail.
foreach(function alloc alloc_zeroed arena_alloc arena_copy arena_text grow list_append map_set)
  target_link_options(limits_allocations PRIVATE -Wl,--wrap=wk_${function})
endforeach()
foreach(function read write fsync close rename)
  target_link_options(limits_system_calls PRIVATE -Wl,--wrap=${function})
endforeach()

add_subdirectory(fuzz)

# oracle/operators.py drives it.
add_executable(call_operators oracle/call_operators.c)
target_link_libraries(call_operators PRIVATE wick_test_support)
set_target_properties(call_operators PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(WICK_CLI AND NOT CMAKE_CROSSCOMPILING)
  # A selective build compiles the planner by itself. This is for the warnings and the linter.
  file(GLOB planner CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/select/*.c)
  add_library(wick_planner OBJECT ${planner})
  target_link_libraries(wick_planner PRIVATE wick_flags)

  find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
  set(folders cli examples)
  if(NOT WICK_SANITIZE)
    list(APPEND folders select)
  endif()
  # The manual's programs are compiled as a reader would, which is without a sanitizer's runtime.
  if(WICK_INSTALL AND NOT WICK_SANITIZE)
    list(APPEND folders docs)
  endif()
  foreach(folder ${folders})
    add_test(NAME ${folder} COMMAND ${PYTEST} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  endforeach()
  set_tests_properties(${folders} PROPERTIES
    ENVIRONMENT "WICK=$<TARGET_FILE:wick>;PYTHONDONTWRITEBYTECODE=1")
  # The longest start first, so that no core waits at the end.
  set_tests_properties(${folders} limits_allocations PROPERTIES COST 100)
endif()
