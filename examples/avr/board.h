/* simulate.c serves the three registers that the chip leaves to its user. */

#include <avr/io.h>
#include <avr/sleep.h>

extern uint8_t __heap_start;
#define WATCHED_STACK (SP - (uint16_t)&__heap_start)

static inline void print_text(const char* text) {
  while (*text != 0) GPIOR0 = (uint8_t)*text++;
}

static inline void stop_board(void) {
  sleep_enable();
  sleep_cpu();
}

static inline int read_input(void* to, unsigned size) {
  for (unsigned i = 0; i < size; ++i) {
    if (GPIOR0 == 0) return 0;
    ((uint8_t*)to)[i] = GPIOR1;
  }
  return 1;
}

static __attribute__((noinline)) void start_counting(void) { GPIOR2 = 1; }

static __attribute__((noinline)) uint32_t stop_counting(void) {
  uint32_t count = 0;
  GPIOR2 = 0;
  for (int i = 0; i < 4; ++i) count = count << 8 | GPIOR2;
  return count;
}

#define stack_pointer() ((uint8_t*)SP + 1)
