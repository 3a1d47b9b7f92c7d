/* AddressSanitizer must see the blocks of pools and arenas as it sees malloc's: fenced, and dead
 * once freed. In other builds this costs nothing. */
#ifndef WK_FENCES_H
#define WK_FENCES_H

#ifdef __SANITIZE_ADDRESS__
#define WK_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define WK_ADDRESS_SANITIZER
#endif
#endif

#ifdef WK_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { WK_FENCE = 32 }; /* bytes to leave forbidden after each block */
#define WK_FORBID(block, size) ASAN_POISON_MEMORY_REGION(block, size)
#define WK_ALLOW(block, size) ASAN_UNPOISON_MEMORY_REGION(block, size)
#else
enum { WK_FENCE = 0 };
#define WK_FORBID(block, size) ((void)(block), (void)(size))
#define WK_ALLOW(block, size) ((void)(block), (void)(size))
#endif

#endif
