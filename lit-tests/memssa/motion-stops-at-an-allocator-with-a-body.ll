; A pool's functions may have any names. Its next block has the address of the one that was given back.
; RUN: opt -S -O2 %s | lli

@arena = internal global [4096 x i8] zeroinitializer, align 16
@used = internal global i64 0
@keep = global ptr null
define noalias ptr @take() noinline {
  %i = load i64, ptr @used
  %j = add i64 %i, 128
  store i64 %j, ptr @used
  %q = getelementptr inbounds i8, ptr @arena, i64 %i
  ret ptr %q
}
define void @give_back(ptr %p) noinline {
  %i = load i64, ptr @used
  %j = sub i64 %i, 128
  store i64 %j, ptr @used
  ret void
}
define void @recycle(ptr %old, ptr %out) noinline {
  %saved = alloca [64 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %saved, ptr %old, i64 64, i1 false)
  call void @give_back(ptr %old)
  %n = call ptr @take()
  store i64 99, ptr %n
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %saved, i64 64, i1 false)
  store ptr %n, ptr @keep
  ret void
}
define i32 @main() {
  %o = alloca [64 x i8], align 8
  %a = call ptr @take()
  store i64 0, ptr %a
  call void @recycle(ptr %a, ptr %o)
  %v = load i32, ptr %o
  ret i32 %v
}
