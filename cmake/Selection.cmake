# Plans a selective build, while CMake configures: the plan decides which libraries to look for.
#
# tools/select is compiled for the build machine. It reads the selection files, and all of wick's
# sources as the preprocessor gives them. The system's headers are empty files for that, so those of
# zlib and json-c needn't be installed.

# Runs a command that writes `output`.part, and renames that, unless `output` is newer than `inputs`.
function(wick_make_now output inputs advice)
  set(is_stale OFF)
  file(CONFIGURE OUTPUT ${output}.inputs CONTENT "${inputs}" @ONLY) # which notices one that is gone
  foreach(input ${inputs} ${output}.inputs)
    if(${input} IS_NEWER_THAN ${output})
      set(is_stale ON)
    endif()
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${inputs})
  if(is_stale)
    execute_process(${ARGN} RESULT_VARIABLE failed ERROR_VARIABLE errors)
    if(failed)
      message(NOTICE "${errors}")
      message(FATAL_ERROR "${advice}")
    endif()
    file(RENAME ${output}.part ${output})
  endif()
endfunction()

function(wick_build_planner planner)
  find_program(WICK_HOST_CC NAMES cc gcc clang NO_CMAKE_FIND_ROOT_PATH
    DOC "A C compiler for the build machine, which a selective build needs")
  set(WICK_HOST_FLAGS "" CACHE STRING "Its flags, such as -I and -L for libyaml")
  if(NOT WICK_HOST_CC AND NOT CMAKE_CROSSCOMPILING)
    set(WICK_HOST_CC ${CMAKE_C_COMPILER})
  endif()
  separate_arguments(flags NATIVE_COMMAND "${WICK_HOST_FLAGS}")
  file(GLOB inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/select/*.[ch])
  file(GLOB sources ${PROJECT_SOURCE_DIR}/tools/select/*.c)
  list(APPEND inputs ${PROJECT_SOURCE_DIR}/src/value/dtype_list.h)
  wick_make_now(${planner} "${inputs}"
    "WICK_SELECT needs a C compiler and libyaml (Debian's libyaml-dev) for the build machine. \
If they are installed, point WICK_HOST_CC and WICK_HOST_FLAGS at them."
    COMMAND ${WICK_HOST_CC} -std=c11 -O1 -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
            ${flags} ${sources} -lyaml -o ${planner}.part)
endfunction()

function(wick_preprocess_sources output system_folder)
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS *.[ch] *.inc ${PROJECT_SOURCE_DIR}/include/*.h)
  set(includes "")
  foreach(input ${inputs})
    file(STRINGS ${input} lines REGEX "^# *include <")
    list(APPEND includes ${lines})
  endforeach()
  list(TRANSFORM includes REPLACE "^.*<(.*)>.*$" "\\1")
  list(REMOVE_DUPLICATES includes)
  foreach(header ${includes} signatures.inc)
    file(CONFIGURE OUTPUT ${system_folder}/${header} CONTENT "")
  endforeach()
  wick_preprocessor(preprocess)
  wick_make_now(${output} "${inputs}" "wick's sources could not be preprocessed."
    COMMAND ${preprocess} -nostdinc -I${system_folder} -I. -I../include -DWK_SCANNING -DWK_KISSFFT
            -DWK_BUILD_SCALAR -DWK_ISA=scalar -DWK_FLOAT_SETS=scalar -DWK_INT8_SETS=scalar ${ARGN}
    OUTPUT_FILE ${output}.part WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# Writes `plan`, whose variables tools/select/main.c describes. The other arguments are the sources.
function(wick_plan_selection plan)
  set(files "")
  foreach(file IN LISTS WICK_SELECT)
    # CMake has resolved a path from the command line. A parent project's is relative to its top.
    cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY ${CMAKE_SOURCE_DIR})
    if(NOT EXISTS "${file}" OR IS_DIRECTORY "${file}")
      message(FATAL_ERROR "WICK_SELECT names ${file}, which is no file. `wick trace MODEL -o "
        "ops.yaml` writes one. Put semicolons between several: -DWICK_SELECT='a.yaml;b.yaml'")
    endif()
    list(APPEND files "${file}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

  cmake_path(GET plan PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  wick_build_planner(${folder}/wick-select)
  wick_preprocess_sources(${folder}/sources.i ${folder}/empty-headers ${ARGN})
  execute_process(OUTPUT_FILE ${plan} ERROR_VARIABLE remarks RESULT_VARIABLE failed
    COMMAND ${folder}/wick-select ${folder}/sources.i /empty-headers/
            ${CMAKE_CURRENT_SOURCE_DIR}/mobile/signatures.txt ${files})
  if(remarks)
    string(STRIP "${remarks}" remarks)
    message(NOTICE "${remarks}")
  endif()
  if(failed)
    message(FATAL_ERROR "WICK_SELECT: no build can be planned, for the reasons above.")
  endif()
endfunction()

function(wick_compile_for_size)
  include(CheckCompilerFlag)
  target_compile_options(wick_flags INTERFACE -fno-asynchronous-unwind-tables -fno-unwind-tables)
  set(in_calls ${ARGN})
  set(in_loading ${ARGN})
  list(FILTER in_calls INCLUDE REGEX "^(api|base|value|ops|vm)/")
  list(FILTER in_loading INCLUDE REGEX "^(format|import|ir|passes)/")
  # For size, GCC copies and clears memory with x86's string instructions, which are slow to start.
  check_compiler_flag(C -mstringop-strategy=libcall WICK_HAS_STRINGOP_STRATEGY)
  if(WICK_HAS_STRINGOP_STRATEGY)
    set_property(SOURCE ${in_calls} APPEND PROPERTY COMPILE_OPTIONS -mstringop-strategy=libcall)
  endif()
  check_compiler_flag(C -Oz WICK_HAS_OZ)
  if(WICK_HAS_OZ)
    set_property(SOURCE ${in_loading} APPEND PROPERTY COMPILE_OPTIONS -Oz)
  endif()
endfunction()

# Does to a shared library whatever the toolchain offers to make it smaller.
function(wick_shrink library objects)
  include(CheckLinkerFlag)
  check_linker_flag(C -flto WICK_HAS_LTO)
  if(WICK_HAS_LTO)
    target_compile_options(${objects} PRIVATE -flto)
    target_link_options(${library} PRIVATE -flto $<$<C_COMPILER_ID:GNU>:-flto-partition=one>)
  endif()
  check_linker_flag(C LINKER:-z,noseparate-code,-Bsymbolic-functions,--fatal-warnings WICK_CAN_PACK)
  if(WICK_CAN_PACK)
    target_link_options(${library} PRIVATE LINKER:-z,noseparate-code,-Bsymbolic-functions)
  endif()
  # Packed relocations need a loader that knows them, as glibc does from 2.36 on.
  include(CheckCSourceCompiles)
  check_c_source_compiles("#include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, 36), \"\"); int main(void) { return 0; }" WICK_HAS_RELR_LOADER)
  check_linker_flag(C LINKER:-z,pack-relative-relocs,--fatal-warnings WICK_HAS_RELR_LINKER)
  if(WICK_HAS_RELR_LOADER AND WICK_HAS_RELR_LINKER)
    target_link_options(${library} PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
endfunction()
