# The Python package. Outside a wheel, this build folder can go on the PYTHONPATH.

# FindPython would keep the headers of the interpreter that this folder was configured with before.
if(DEFINED wick_last_python AND NOT wick_last_python STREQUAL "${Python_EXECUTABLE}")
  get_cmake_property(remembered CACHE_VARIABLES)
  list(FILTER remembered INCLUDE REGEX "^_Python_")
  foreach(name ${remembered})
    unset(${name} CACHE)
  endforeach()
endif()
set(wick_last_python "${Python_EXECUTABLE}" CACHE INTERNAL "")
find_package(Python 3.9 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.9 or later, with its headers (Debian: "
    "python3-dev). To choose one, pass -DPython_EXECUTABLE=PATH")
endif()

file(GLOB sources CONFIGURE_DEPENDS core/*.c)
Python_add_library(wick_python MODULE ${sources})
target_link_libraries(wick_python PRIVATE wick_flags wick_static)
set_target_properties(wick_python PROPERTIES OUTPUT_NAME _core SUFFIX .${Python_SOABI}.so
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/wick)
# The stable ABI has buffers from 3.11 on. A free-threaded Python has none.
if(Python_VERSION VERSION_GREATER_EQUAL 3.11 AND Python_SOABI MATCHES "^cpython-[0-9]+-")
  target_compile_definitions(wick_python PRIVATE Py_LIMITED_API=0x030b0000)
  set_target_properties(wick_python PROPERTIES SUFFIX .abi3.so)
endif()
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(wick_python PRIVATE LINKER:--gc-sections,--exclude-libs,ALL)
endif()

if(SNDFILE_INCLUDE_DIR)
  add_library(wick_lazy_sndfile STATIC lazy_sndfile.c)
  target_include_directories(wick_lazy_sndfile SYSTEM PRIVATE ${SNDFILE_INCLUDE_DIR})
  target_link_libraries(wick_lazy_sndfile PRIVATE wick_flags ${CMAKE_DL_LIBS})
endif()

if(SKBUILD)
  install(TARGETS wick_python DESTINATION wick)
  install(TARGETS wick DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} wick/*.py* wick/py.typed)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/wick)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

if(WICK_TESTS)
  add_test(NAME python COMMAND
    ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/python)
  set(environment PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1)
  if(WICK_SANITIZE MATCHES address)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
      OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    # Python itself leaves memory allocated when it exits.
    list(APPEND environment LD_PRELOAD=${runtime} LSAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc)
  endif()
  set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}" COST 100)
endif()
