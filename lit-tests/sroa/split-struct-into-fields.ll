; RUN: opt -S -passes=sroa -pass-remarks-missed=sroa %s 2>%t | FileCheck %s
; RUN: FileCheck --check-prefix=REMARK %s < %t

declare void @use(ptr)

; CHECK-LABEL: @splits_fields(
; CHECK-NOT: {{alloca|load|store}}
; CHECK: %pair.sroa.1.0 = phi i32 [ %y, %then ], [ 2, %entry ]
; CHECK-NEXT: %sum = add i32 %x, %pair.sroa.1.0
define i32 @splits_fields(i1 %c, i32 %x, i32 %y) {
entry:
  %pair = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store i32 2, ptr %second
  br i1 %c, label %then, label %join
then:
  store i32 %y, ptr %second
  br label %join
join:
  %a = load i32, ptr %pair
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: @keeps_escaping_slot(
; CHECK: load i32, ptr %pair
; REMARK: escapes through{{.*}}call
define i32 @keeps_escaping_slot(i32 %x) {
  %pair = alloca { i32, i32 }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  call void @use(ptr %second)
  %a = load i32, ptr %pair
  ret i32 %a
}

; CHECK-LABEL: @keeps_slot_with_variable_index(
; CHECK: load i32, ptr %array
; REMARK: variable offset or size by{{.*}}getelementptr
define i32 @keeps_slot_with_variable_index(i64 %i) {
  %array = alloca [2 x i32]
  %element = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %array
  store i32 2, ptr %element
  %a = load i32, ptr %array
  ret i32 %a
}

; CHECK-LABEL: @keeps_only_the_volatile_field(
; CHECK-NEXT: %pair.sroa.1 = alloca [4 x i8], align 4
; CHECK-NEXT: store volatile i32 2, ptr %pair.sroa.1
; CHECK-NEXT: ret i32 %x
; REMARK: volatile or atomic
define i32 @keeps_only_the_volatile_field(i32 %x) {
  %pair = alloca { i32, i32 }, align 4
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store volatile i32 2, ptr %second
  %a = load i32, ptr %pair
  ret i32 %a
}

; CHECK-LABEL: @takes_aggregates_apart(
; CHECK-NEXT: [[SECOND:%.*]] = extractvalue { i8, i32 } %value, 1
; CHECK-NEXT: ret i32 [[SECOND]]
define i32 @takes_aggregates_apart({ i8, i32 } %value) {
  %pair = alloca { i8, i32 }
  store { i8, i32 } %value, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 4
  %b = load i32, ptr %second
  ret i32 %b
}

; CHECK-LABEL: @repeats_as_slots_come_free(
; CHECK-NEXT: ret i32 %x
define i32 @repeats_as_slots_come_free(i32 %x) {
  %array = alloca [2 x i32]
  %index = alloca i64
  %span = alloca { i64, ptr }
  store i64 1, ptr %index
  %data = getelementptr i8, ptr %span, i64 8
  store ptr %array, ptr %data
  %p = load ptr, ptr %data
  %i = load i64, ptr %index
  %element = getelementptr i32, ptr %p, i64 %i
  store i32 %x, ptr %element
  %second = getelementptr i8, ptr %array, i64 4
  %a = load i32, ptr %second
  ret i32 %a
}
