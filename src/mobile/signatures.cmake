# Zips signatures.txt to a ninth of its size, and writes the bytes of that for signatures.c.
function(wick_embed_signatures output)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/signatures.txt)
  cmake_path(GET output PARENT_PATH output_folder)
  file(MAKE_DIRECTORY ${output_folder})
  execute_process(COMMAND_ERROR_IS_FATAL ANY WORKING_DIRECTORY ${folder}
    COMMAND ${CMAKE_COMMAND} -E tar cf ${output}.zip --format=zip --mtime=2000-01-01 signatures.txt)
  file(READ ${output}.zip bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  file(CONFIGURE OUTPUT ${output} CONTENT "${bytes}\n")
endfunction()
