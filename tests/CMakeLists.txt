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

# oracle/operators.py drives it.
add_executable(call_operators oracle/call_operators.c)
target_link_libraries(call_operators PRIVATE wick_test_support)
set_target_properties(call_operators PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

if(NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
  add_executable(api_from_cxx api/from_cxx.cpp)
  target_compile_options(api_from_cxx PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(api_from_cxx PRIVATE wick_shared)
  set_target_properties(api_from_cxx PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME api_from_cxx COMMAND api_from_cxx WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endif()

if(WICK_CLI AND NOT CMAKE_CROSSCOMPILING)
  find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
  add_test(NAME cli COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli PROPERTIES ENVIRONMENT "WICK=$<TARGET_FILE:wick>;PYTHONDONTWRITEBYTECODE=1")
endif()

if(TARGET custom_operator)
  add_test(NAME example_custom_operator COMMAND custom_operator ${CMAKE_CURRENT_SOURCE_DIR}/data/custom.pt)
  set_tests_properties(example_custom_operator PROPERTIES PASS_REGULAR_EXPRESSION "^12\n-1\n$")
endif()
