; An exception that matches no clause of a landing pad without `cleanup` goes on to the caller, as does one that no
; handler of a catchswitch takes. The graph shows neither edge.
; RUN: opt -S -passes=dse %s | FileCheck %s --check-prefix=DSE
; RUN: opt -S -passes=licm %s | FileCheck %s --check-prefix=LICM

@int = external constant ptr
declare void @fail()
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

; DSE-LABEL: @catches_one_type(
; DSE: store i32 1
define void @catches_one_type(ptr noalias %p) personality ptr @__gxx_personality_v0 {
  store i32 1, ptr %p
  invoke void @fail() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr @int
  br label %done
done:
  store i32 2, ptr %p
  ret void
}

; DSE-LABEL: @catches_everything(
; DSE-NOT: store i32 1
; DSE: store i32 2
define void @catches_everything(ptr noalias %p) personality ptr @__gxx_personality_v0 {
  store i32 1, ptr %p
  invoke void @fail() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  store i32 2, ptr %p
  ret void
}

; LICM-LABEL: @retries_one_type(
; LICM: store i32 %i, ptr %p
; LICM-NEXT: invoke
define void @retries_one_type(ptr noalias %p) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %again ]
  store i32 %i, ptr %p
  invoke void @fail() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr @int, i32 0, ptr null]
  catchret from %pad to label %again
again:
  %next = add i32 %i, 1
  br label %loop
done:
  ret void
}
