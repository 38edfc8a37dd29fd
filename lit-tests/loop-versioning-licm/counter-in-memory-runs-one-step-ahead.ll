; A counter in memory that is read after its store is one step ahead of a phi, so their strides do not cancel.
; Here %i falls as %now rises, and every store goes to element %n + 1, not to element %n.
; RUN: lli %s
; RUN: opt -S -passes=loop-versioning-licm,licm %s | lli

@count = global i64 0
@cells = global [64 x i64] zeroinitializer

define i64 @fill(ptr %count, ptr %watched, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %old = load i64, ptr %count
  %new = add i64 %old, 1
  store i64 %new, ptr %count
  %now = load i64, ptr %count
  %row = getelementptr i64, ptr %out, i64 %i
  %at = getelementptr i64, ptr %row, i64 %now
  store i64 %i, ptr %at
  %seen = load i64, ptr %watched
  %total = add i64 %sum, %seen
  %next = add i64 %i, -1
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}

define i32 @main() {
  %watched = getelementptr i64, ptr @cells, i64 11
  %total = call i64 @fill(ptr @count, ptr %watched, ptr @cells, i64 10)
  %wrong = icmp ne i64 %total, 55
  %status = zext i1 %wrong to i32
  ret i32 %status
}
