find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_path(JSON_C_INCLUDE_DIR json-c/json.h REQUIRED)
find_library(JSON_C_LIBRARY json-c REQUIRED)
set(dependencies ZLIB::ZLIB ${JSON_C_LIBRARY} Threads::Threads m)

# kernels/ compiles its files once for each instruction set, and sets WICK_KERNEL_OBJECTS.
add_subdirectory(kernels)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  base/*.c value/*.c format/*.c ir/*.c ops/*.c passes/*.c import/*.c mobile/*.c vm/*.c api/*.c)
set(operator_sources ${sources})
list(FILTER operator_sources INCLUDE REGEX "/src/ops/")
include(${PROJECT_SOURCE_DIR}/cmake/OperatorTable.cmake)
wick_operator_table(${CMAKE_CURRENT_BINARY_DIR}/operator_table.c ${operator_sources})

add_library(wick_objects OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/operator_table.c)
target_link_libraries(wick_objects PRIVATE wick_flags ${dependencies})
target_include_directories(wick_objects SYSTEM PRIVATE ${JSON_C_INCLUDE_DIR})
target_compile_definitions(wick_objects PRIVATE WICK_BUILDING)

include(mobile/signatures.cmake)
wick_embed_signatures(${CMAKE_CURRENT_BINARY_DIR}/mobile/signatures.inc)
set_property(SOURCE mobile/signatures.c PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/mobile)

add_library(wick_static STATIC $<TARGET_OBJECTS:wick_objects> ${WICK_KERNEL_OBJECTS})
add_library(wick_shared SHARED $<TARGET_OBJECTS:wick_objects> ${WICK_KERNEL_OBJECTS})
foreach(library wick_static wick_shared)
  target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${library} PRIVATE ${dependencies})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME wick
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_link_options(wick_shared PRIVATE -Wl,--gc-sections)
