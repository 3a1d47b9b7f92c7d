cmake_minimum_required(VERSION 3.21)
# Given a VERSION, project() would also make it that of a parent project which has none.
project(wick LANGUAGES C)
file(STRINGS include/wick.h PROJECT_VERSION REGEX "^#define WICK_VERSION ")
string(REGEX MATCH "[0-9.]+" PROJECT_VERSION "${PROJECT_VERSION}")
string(REGEX MATCH "[0-9]+" PROJECT_VERSION_MAJOR "${PROJECT_VERSION}")

option(WICK_CLI "Build the wick command" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(WICK_INSTALL "Make rules for cmake --install" ${PROJECT_IS_TOP_LEVEL}
  "NOT SKBUILD" OFF)
option(WICK_PYTHON "Build the Python package" OFF)
option(WICK_TESTS "Build the tests (needs cmocka, pytest and a C++ compiler)" OFF)
option(WICK_WERROR "Treat compiler warnings as errors" ${WICK_TESTS})
set(WICK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# These reach the whole build, so a parent project decides them.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# -O3 doubles the size and the build time of everything but the kernels, which ask for it themselves.
string(REPLACE "-O3" "-O2" CMAKE_C_FLAGS_RELEASE "${CMAKE_C_FLAGS_RELEASE}")

# What every file of the project is compiled with.
add_library(wick_flags INTERFACE)
target_include_directories(wick_flags INTERFACE include src)
target_compile_options(wick_flags INTERFACE
  -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
  -Wno-missing-field-initializers $<$<BOOL:${WICK_WERROR}>:-Werror>
  -ffunction-sections -fdata-sections -fno-math-errno -ffp-contract=off
  -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(WICK_SANITIZE)
  add_compile_options(-fsanitize=${WICK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WICK_SANITIZE})
endif()

if(SKBUILD)
  include(python/Wheel.cmake)
endif()
add_subdirectory(src)
if(WICK_CLI)
  add_subdirectory(cli)
endif()
if(WICK_TESTS AND NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WICK_PYTHON)
  add_subdirectory(python)
endif()
