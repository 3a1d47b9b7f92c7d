set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(wick_example name)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE wick_flags wick_shared m ${ARGN})
endfunction()

wick_example(custom_operator)
wick_example(read_checkpoint)

if(SNDFILE_INCLUDE_DIR AND SNDFILE_LIBRARY)
  find_package(Threads REQUIRED)
  include_directories(${SNDFILE_INCLUDE_DIR})
  wick_example(silero_vad ${SNDFILE_LIBRARY})
  wick_example(audio_callback ${SNDFILE_LIBRARY})
  wick_example(many_streams ${SNDFILE_LIBRARY} Threads::Threads)
endif()

# Only the tests make a C++ compiler a requirement.
if(CMAKE_CXX_COMPILER_LOADED)
  add_executable(robot_policy robot_policy.cpp)
  target_compile_options(robot_policy PRIVATE
    -std=c++11 -Wall -Wextra -Wpedantic $<$<BOOL:${WICK_WERROR}>:-Werror>)
  target_link_libraries(robot_policy PRIVATE wick_shared)
endif()
