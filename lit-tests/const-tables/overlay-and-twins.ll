; A table that is filled and then patched is constant only if every read follows the last patch.
; RUN: opt -S -passes=const-tables %s | FileCheck %s

; CHECK: @__table.patched.0 = {{.*}}c"\01\01", i8 9, [5 x i8] c"\01\01\01\01\01"

; CHECK-LABEL: define {{.*}}@patched(
; CHECK-NOT: alloca
; CHECK: @__table.patched
define i8 @patched(i64 %i, i1 %c, i8 %x) {
  %t = alloca [8 x i8]
  %at = getelementptr i8, ptr %t, i64 %i
  %third = getelementptr i8, ptr %t, i64 2
  call void @llvm.memset.p0.i64(ptr %t, i8 1, i64 8, i1 false)
  store i8 9, ptr %third
  %v = load i8, ptr %at
  ret i8 %v
}

; CHECK-LABEL: define {{.*}}@read_before_patch(
; CHECK: alloca
define i8 @read_before_patch(i64 %i, i1 %c, i8 %x) {
  %t = alloca [8 x i8]
  %at = getelementptr i8, ptr %t, i64 %i
  %third = getelementptr i8, ptr %t, i64 2
  call void @llvm.memset.p0.i64(ptr %t, i8 1, i64 8, i1 false)
  %v = load i8, ptr %at
  store i8 9, ptr %third
  ret i8 %v
}

; CHECK-LABEL: define {{.*}}@patched_on_one_path(
; CHECK: alloca
define i8 @patched_on_one_path(i64 %i, i1 %c, i8 %x) {
  %t = alloca [8 x i8]
  %at = getelementptr i8, ptr %t, i64 %i
  %third = getelementptr i8, ptr %t, i64 2
  call void @llvm.memset.p0.i64(ptr %t, i8 1, i64 8, i1 false)
  br i1 %c, label %patch, label %read
patch:
  store i8 9, ptr %third
  br label %read
read:
  %v = load i8, ptr %at
  ret i8 %v
}

; CHECK-LABEL: define {{.*}}@patch_varies(
; CHECK: alloca
define i8 @patch_varies(i64 %i, i1 %c, i8 %x) {
  %t = alloca [8 x i8]
  %at = getelementptr i8, ptr %t, i64 %i
  %third = getelementptr i8, ptr %t, i64 2
  call void @llvm.memset.p0.i64(ptr %t, i8 1, i64 8, i1 false)
  store i8 %x, ptr %third
  %v = load i8, ptr %at
  ret i8 %v
}
