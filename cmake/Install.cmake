# Installs the libraries, the header, wick.pc and the CMake package. Nothing installed names the
# prefix, so the tree can be moved. cli/CMakeLists.txt installs the command and its man page.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Appends what the link items stand for: to `names` and `folders` for a library that was found as a
# file, and to `flags` for the rest, which the toolchain has.
function(wick_sort_link_items)
  foreach(item ${ARGN})
    if(TARGET ${item})
      get_target_property(type ${item} TYPE)
      get_target_property(imported ${item} IMPORTED)
      get_property(parts TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
      if(imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
        get_target_property(file ${item} LOCATION)
        list(PREPEND parts ${file})
      endif()
      wick_sort_link_items(${parts})
    elseif(item MATCHES "^(.*)/lib([^/.]+)\\.[^/]+$")
      list(APPEND folders ${CMAKE_MATCH_1})
      list(APPEND names ${CMAKE_MATCH_2})
    elseif(item MATCHES "^-")
      list(APPEND flags ${item})
    else()
      list(APPEND flags -l${item})
    endif()
  endforeach()
  foreach(result names folders flags)
    list(REMOVE_DUPLICATES ${result})
    set(${result} "${${result}}" PARENT_SCOPE)
  endforeach()
endfunction()

function(wick_install_pkg_config)
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY "\${prefix}" OUTPUT_VARIABLE libdir)
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_INCLUDEDIR BASE_DIRECTORY "\${prefix}"
    OUTPUT_VARIABLE includedir)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
    BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE way_up)
  list(TRANSFORM folders PREPEND -L)
  list(TRANSFORM names PREPEND -l)
  string(JOIN " " private_libs ${folders} ${names} ${flags})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wick.pc.in wick.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wick.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Only wick::wick is exported. An export of wick::static would hold this machine's paths to its
# dependencies, so wick-config.cmake.in declares it, and looks for them where it is used.
function(wick_install_cmake_package)
  set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/wick)
  install(EXPORT wick-targets NAMESPACE wick:: DESTINATION ${destination})
  configure_package_config_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/wick-config.cmake.in
    wick-config.cmake INSTALL_DESTINATION ${destination}
    PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
  write_basic_package_version_file(wick-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/wick-config.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/wick-config-version.cmake DESTINATION ${destination})
endfunction()

function(wick_install)
  set_target_properties(wick_shared PROPERTIES EXPORT_NAME wick)
  install(TARGETS wick_shared EXPORT wick-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS wick_static)
  install(FILES ${PROJECT_SOURCE_DIR}/include/wick.h TYPE INCLUDE)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/wick)

  foreach(result names folders flags)
    set(${result} "")
  endforeach()
  get_property(dependencies TARGET wick_static PROPERTY LINK_LIBRARIES)
  wick_sort_link_items(${dependencies})
  list(REMOVE_ITEM folders "" ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
  wick_install_pkg_config()
  wick_install_cmake_package()
endfunction()

wick_install()
