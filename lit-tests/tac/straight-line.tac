# RUN: opt -S %s | FileCheck %s
# RUN: opt -S %s | lli | FileCheck %s --check-prefix=OUT --match-full-lines
# With no parameters a listing is `main`, and with no jumps it is one block, labels or not.
1. end = -9223372036854775808
2. if = ~end
3. x = if + 1
4. print x
5. x = 1 << 65
6. print x
7. x = -7 / 2
8. print x
# CHECK:     define i32 @main()
# CHECK-NOT: br
# OUT:      -9223372036854775808
# OUT-NEXT: 2
# OUT-NEXT: -3
