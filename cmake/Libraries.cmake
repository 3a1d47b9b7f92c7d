# What other projects see of wick_shared and wick_static: names, version, symbols and alignment.

if(BUILD_SHARED_LIBS)
  add_library(wick::wick ALIAS wick_shared)
else()
  add_library(wick::wick ALIAS wick_static)
endif()
add_library(wick::static ALIAS wick_static)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT WICK_INSTALL)
  set_target_properties(wick_shared wick_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

set_target_properties(wick_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  # Hidden visibility doesn't reach a zlib or json-c that is linked in from a static library.
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: wick_*; local: *; };\n")
  target_link_options(wick_shared PRIVATE LINKER:--version-script=${exports})

  # Android has 16 KB pages, which NDKs before r28 don't align for. Some Arm servers have 64 KB.
  if(ANDROID OR CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
    # Unlike a target's options, this comes after the toolchain's own flags. It stays in this folder.
    string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,-z,max-page-size=65536,-z,common-page-size=16384")
  endif()
endif()

if(WICK_INSTALL)
  include(${CMAKE_CURRENT_LIST_DIR}/Install.cmake)
endif()
