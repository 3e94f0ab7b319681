/* QEMU's mps2-an385. The code has no variables outside the stack. */
MEMORY { flash (rx) : ORIGIN = 0, LENGTH = 4M }
SECTIONS { .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash }
stack_top = 0x20400000;
