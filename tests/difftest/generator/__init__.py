"""Generates LLVM IR that is free of undefined behaviour and dense in memory operations that nearly coincide.

A function is a tree of statements. Every statement keeps these invariants on its own, so any statement whose results
are unused can be dropped, and the function stays well defined:

- Each byte that a pointer in scope can reach is initialized, and no value in scope is undef or poison.
- Those bytes never hold an address, so a checksum of them is the same in each run. Addresses live in cells apart.
- A pointer in a cell or in @slot reaches ESCAPED_BYTES writable bytes, until the function returns.
"""
