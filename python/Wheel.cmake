# What a wheel does differently, so that it needs no library that a machine with Python may lack.
# It is included before the library is configured.
set(WICK_PYTHON ON)
set(WICK_KISSFFT OFF CACHE BOOL "") # distributions only have a shared one

find_library(JSON_C_LIBRARY NAMES libjson-c.a json-c REQUIRED)
if(NOT JSON_C_LIBRARY MATCHES "\\.a$")
  message(WARNING "There is no static json-c, so this wheel will need ${JSON_C_LIBRARY}")
elseif(EXISTS /usr/share/doc/libjson-c-dev/copyright)
  install(FILES /usr/share/doc/libjson-c-dev/copyright RENAME json-c
    DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()

# The command opens libsndfile only when it is given audio.
find_path(SNDFILE_INCLUDE_DIR sndfile.h)
if(SNDFILE_INCLUDE_DIR)
  set(SNDFILE_LIBRARY wick_lazy_sndfile)
endif()
