/* The inputs are linked in, and text goes out by semihosting. */

#include <stdint.h>

#define TIMER ((volatile uint32_t*)0x40000000) /* Control, present value, and reload. */
#define WATCHED_STACK 262144

__asm__(".section .rodata\ninputs: .incbin \"inputs\"\ninputs_end:\n.text");
extern const uint8_t inputs[], inputs_end[];
extern uint32_t stack_top;
int main(void);

__attribute__((section(".vectors"), used)) static const void* const vectors[] = {&stack_top, main};

static inline void call_host(uint32_t operation, const void* argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static inline void print_text(const char* text) { call_host(0x04, text); }
static inline void stop_board(void) { call_host(0x18, (const void*)0x20026); }

static inline int read_input(void* to, unsigned size) {
  static const uint8_t* next = inputs;
  if (next + size > inputs_end) return 0;
  for (unsigned i = 0; i < size; ++i) ((volatile uint8_t*)to)[i] = *next++;
  return 1;
}

static __attribute__((noinline)) void start_counting(void) {
  TIMER[2] = TIMER[1] = UINT32_MAX, TIMER[0] = 1;
}

/* The timer ticks every 40 ns, which is 8 times in 5 instructions. */
static __attribute__((noinline)) uint32_t stop_counting(void) {
  const uint32_t ticks = ~TIMER[1];
  return ticks / 8 * 5 + ticks % 8 * 5 / 8;
}

static inline __attribute__((always_inline)) uint8_t* stack_pointer(void) {
  uint8_t* pointer;
  __asm__ volatile("mov %0, sp" : "=r"(pointer));
  return pointer;
}
