/* What the core asks of a compiler beyond C11. Any can do without. */
#pragma once

/* For constants that should stay in flash. An AVR would otherwise copy them into its RAM. */
#if defined(__AVR__) && !defined(__cplusplus)
#define LR_ROM __flash
#else
#define LR_ROM
#endif

/* For the way from an edge to its frame. Arduino optimises for size, and would make calls. */
#if defined(__GNUC__)
#define LR_INLINE inline __attribute__((always_inline))
#else
#define LR_INLINE inline
#endif
