/* Keeps OpenBLAS to the thread that calls it: the program does its own threading. */
#pragma once

/* The first thing that main() does. */
void blas_start(void);
