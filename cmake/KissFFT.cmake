# KISS FFT is optional: without it, wick's float64 code does every transform.
option(WICK_KISSFFT "Use KISS FFT for float32 transforms, if it is installed" ON)

set(found OFF)
if(WICK_KISSFFT)
  find_path(KISSFFT_INCLUDE_DIR kiss_fftr.h PATH_SUFFIXES kissfft)
  find_library(KISSFFT_LIBRARY kissfft-float)
  if(KISSFFT_INCLUDE_DIR AND KISSFFT_LIBRARY)
    set(found ON)
    list(APPEND dependencies ${KISSFFT_LIBRARY})
    set_source_files_properties(ops/math/fft_kiss.c PROPERTIES
      COMPILE_DEFINITIONS WK_KISSFFT COMPILE_OPTIONS "-isystem;${KISSFFT_INCLUDE_DIR}")
  else()
    message(STATUS "KISS FFT is not installed, so float32 transforms will be computed in float64")
  endif()
endif()
set(WICK_HAS_KISSFFT ${found} CACHE INTERNAL "Whether the library links KISS FFT")
