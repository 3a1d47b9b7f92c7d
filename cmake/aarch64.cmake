# Cross-compiles for 64-bit Arm Linux with Debian's tools:
#
#     cmake -S . -B build/arm --toolchain cmake/aarch64.cmake
#
# It needs gcc-aarch64-linux-gnu and the :arm64 packages of wick's libraries. CTest runs the test
# programs under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64)
set(ENV{PKG_CONFIG_LIBDIR} /usr/lib/aarch64-linux-gnu/pkgconfig:/usr/share/pkgconfig)
