# RUN: opt -S %s | FileCheck %s
# A textbook listing is one function. `i`, `a` and `v` come from outside; `t1` does not.
1: i = i + 1
2: t1 = a[ i ]
3: if t1 < v goto 1

# CHECK:      define i64 @listing(i64 %i, ptr %a, i64 %v) {
# CHECK-NEXT: entry:
# CHECK-NEXT:   br label %L1
# CHECK:      L1:
# CHECK-NEXT:   [[OLD:%.*]] = phi i64 [ [[NEW:%.*]], %L1 ], [ %i, %entry ]
# CHECK-NEXT:   [[NEW]] = add i64 [[OLD]], 1
# CHECK-NEXT:   [[AT:%.*]] = getelementptr inbounds i64, ptr %a, i64 [[NEW]]
# CHECK-NEXT:   %t1 = load i64, ptr [[AT]]
# CHECK-NEXT:   [[LESS:%.*]] = icmp slt i64 %t1, %v
# CHECK-NEXT:   br i1 [[LESS]], label %L1, label %next
# CHECK:      next:
# CHECK-NEXT:   ret i64 0
