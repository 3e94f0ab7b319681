/* QEMU's mps2-an386, whose Cortex-M4 runs the code of an M0 or an M3 as they would. QEMU loads the
   variables too. */
MEMORY { flash (rx) : ORIGIN = 0, LENGTH = 4M  ram (rw) : ORIGIN = 0x20000000, LENGTH = 2M }
SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > flash
  .data : { *(.data*) *(.bss*) } > ram
}
stack_top = 0x20400000;
