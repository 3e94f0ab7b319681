"""What the processor can do at best."""

import subprocess
from pathlib import Path

from common import THREADS

# Twelve independent chains of fused multiply-adds on each thread. It prints GFLOP/s.
PEAK_SOURCE = """
#include <omp.h>
#include <stdio.h>
typedef float Vector __attribute__((vector_size(4 * LANES)));
volatile float tiny = 1e-9f;
int main(void) {
  double best = 0;
  for (int round = 0; round < 8; ++round) {
    const double start = omp_get_wtime();
#pragma omp parallel num_threads(THREADS)
    {
      Vector x = (Vector){0} + tiny, sums[12];
      for (int i = 0; i < 12; ++i) sums[i] = x * (float)i;
      for (int n = 0; n < 50000000; ++n) {
#pragma GCC unroll 12
        for (int i = 0; i < 12; ++i) sums[i] = sums[i] * x + x;
      }
      for (int i = 1; i < 12; ++i) sums[0] += sums[i];
      tiny = sums[0][0] / 12;
    }
    const double rate = 0.05 * 12 * 2 * LANES * THREADS / (omp_get_wtime() - start);
    if (rate > best) best = rate;
  }
  printf("%f", best);
}
"""


def peak_gigaflops(scratch: Path) -> float:
    wide = "avx512f" in Path("/proc/cpuinfo").read_text()
    flags = ["-mavx512f", "-DLANES=16"] if wide else ["-mavx2", "-DLANES=8"]
    program = scratch / "peak"
    command = ["gcc", "-O2", "-fopenmp", "-mfma", f"-DTHREADS={THREADS}", *flags, "-xc", "-"]
    subprocess.run([*command, "-o", str(program)], input=PEAK_SOURCE, text=True, check=True)
    return float(subprocess.check_output([program]))


def peak_vector_bytes(scratch: Path) -> float:
    """Billions a second. A core loads two vectors a cycle, just as it multiplies and adds two."""
    return peak_gigaflops(scratch) / 2 * 4
