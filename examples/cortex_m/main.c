/* Classifies the inputs that are linked in, and prints through semihosting. */

#include "model.h"

#define SYSTICK ((volatile uint32_t *)0xE000E010) /* Control, reload, and present value. */
#define INSTRUCTIONS_PER_TICK 40                  /* The board's clock runs at 25 MHz. */
#define WATCHED_WORDS 16384
#define UNTOUCHED 0xA5A5A5A5

__asm__(".section .rodata\ninputs: .incbin \"inputs\"\ninputs_end:\n.text");
extern const uint8_t inputs[], inputs_end[];
extern uint32_t stack_top;

static void call_host(uint32_t operation, const void *argument) {
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void print(const char *name, uint32_t number) {
    char text[13], *digit = &text[11];
    digit[0] = '\n', digit[1] = 0;
    do *--digit = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    call_host(0x04, name);
    call_host(0x04, digit);
}

static void start(void) {
    volatile uint32_t *stack;
    __asm__("mov %0, sp" : "=r"(stack));
    for (int i = 1; i <= WATCHED_WORDS; ++i) stack[-i] = UNTOUCHED;
    SYSTICK[1] = 0xFFFFFF, SYSTICK[2] = 0, SYSTICK[0] = 5;

    uint32_t ticks = 0, count = 0, words = WATCHED_WORDS;
    for (const uint8_t *input = inputs; input < inputs_end; input += RATOON_INPUT_BYTES, ++count) {
        const uint32_t before = SYSTICK[2];
        const int answer = ratoon_predict(input);
        ticks += (before - SYSTICK[2]) & 0xFFFFFF;
        print("class ", (uint32_t)answer);
    }
    while (*(stack - words) == UNTOUCHED) --words;
    print("stack ", 4 * words);
    print("instructions ", ticks / count * INSTRUCTIONS_PER_TICK);
    call_host(0x18, (const void *)0x20026); /* Exit, with success. */
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {&stack_top, start};
