; A callee spares the bytes that its guarded index cannot reach, and a recursive call adds none if it gets the same pointer.
; RUN: opt -S -passes=function-attrs,gvn,dse %s | FileCheck %s

define void @set_bounded(ptr %p, i64 %i) {
  %fits = icmp ult i64 %i, 4
  br i1 %fits, label %write, label %done
write:
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  br label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@bounded(
; CHECK: ret i32 1
define i32 @bounded(ptr %p, i64 %i) {
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  call void @set_bounded(ptr %p, i64 %i)
  %v = load i32, ptr %last
  ret i32 %v
}

define void @set_recurs_in_place(ptr %p, i64 %i) {
  %fits = icmp ult i64 %i, 4
  br i1 %fits, label %write, label %done
write:
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  %again = add i64 %i, 1
  call void @set_recurs_in_place(ptr %p, i64 %again)
  br label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@recurs_in_place(
; CHECK: ret i32 1
define i32 @recurs_in_place(ptr %p, i64 %i) {
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  call void @set_recurs_in_place(ptr %p, i64 %i)
  %v = load i32, ptr %last
  ret i32 %v
}

define void @set_one_further(ptr %p, i64 %i) {
  %fits = icmp ult i64 %i, 5
  br i1 %fits, label %write, label %done
write:
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  br label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@one_further(
; CHECK: ret i32 %v
define i32 @one_further(ptr %p, i64 %i) {
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  call void @set_one_further(ptr %p, i64 %i)
  %v = load i32, ptr %last
  ret i32 %v
}

define void @set_recurs_further_on(ptr %p, i64 %i) {
  %fits = icmp ult i64 %i, 4
  br i1 %fits, label %write, label %done
write:
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 2, ptr %at
  %again = add i64 %i, 1
  call void @set_recurs_further_on(ptr %at, i64 %again)
  br label %done
done:
  ret void
}

; CHECK-LABEL: define {{.*}}@recurs_further_on(
; CHECK: ret i32 %v
define i32 @recurs_further_on(ptr %p, i64 %i) {
  %last = getelementptr i32, ptr %p, i64 4
  store i32 1, ptr %last
  call void @set_recurs_further_on(ptr %p, i64 %i)
  %v = load i32, ptr %last
  ret i32 %v
}
