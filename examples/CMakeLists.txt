set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(custom_operator custom_operator.c)
target_link_libraries(custom_operator PRIVATE wick_flags wick_shared m)

if(SNDFILE_INCLUDE_DIR AND SNDFILE_LIBRARY)
  add_executable(silero_vad silero_vad.c)
  target_include_directories(silero_vad PRIVATE ${SNDFILE_INCLUDE_DIR})
  target_link_libraries(silero_vad PRIVATE wick_flags wick_shared ${SNDFILE_LIBRARY})
endif()
