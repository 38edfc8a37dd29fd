# RUN: opt -S %s | FileCheck %s
# `both` is assigned on every path before it is read, and `one` on only one.
(1) ifFalse c goto (5)
(2) both := 1
(3) one := 2
(4) goto (6)
(5) both := minus c
(6) sum := both + one
(7) return sum
# CHECK: define i64 @listing(i64 %c, i64 %one)
