# RUN: opt -S %s | FileCheck %s
# The loop has two entries. `k` never changes in it, and nothing needs `copy`, so only `n` has phis.
func f(n, k)
       if n goto right
left:  n = n - k
       copy = n
right: n = n - 1
       unused = copy
       if n > 0 goto left
       return k
end
# CHECK:      left:
# CHECK-NEXT:   [[N:%n[0-9]*]] = phi
# CHECK-NEXT:   sub i64 [[N]], %k
# CHECK:      right:
# CHECK-NEXT:   [[N:%n[0-9]*]] = phi
# CHECK-NEXT:   sub i64 [[N]], 1
# CHECK:        ret i64 %k
