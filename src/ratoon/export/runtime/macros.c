/* An AVR copies constants into RAM unless they are marked, and then reads them in its own way. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define STORED(x) ((__typeof__(x))(sizeof(x) == 1   ? pgm_read_byte(&(x)) \
                                   : sizeof(x) == 2 ? pgm_read_word(&(x)) \
                                                    : pgm_read_dword(&(x))))
#define STORED_FLOAT(x) pgm_read_float(&(x))
#define STORED_POINTER(x) ((__typeof__(x))pgm_read_word(&(x)))
#else
#define IN_FLASH
#define STORED(x) (x)
#define STORED_FLOAT(x) (x)
#define STORED_POINTER(x) (x)
#endif

/* With these, each function has the same size and speed in every model. */
#if defined __GNUC__ && !defined __clang__
#define APART __attribute__((noinline, noclone))
#define INLINED static inline __attribute__((always_inline))
#else
#define APART
#define INLINED static inline
#endif
