; RUN: opt -disable-output -passes='print<memoryssa>' %s 2>&1 | FileCheck --match-full-lines %s
; RUN: opt -disable-output -passes='print<memoryssa-walker>' %s 2>&1 | FileCheck --check-prefix=WALKER %s
; RUN: opt -disable-output -passes='print<memoryssa>' -memssa-check-limit=0 %s 2>&1 | FileCheck --check-prefix=LIMIT %s

; CHECK: MemorySSA for function: diamond
; CHECK: ; 1 = MemoryDef(liveOnEntry)
; CHECK: ; 2 = MemoryDef(1)
; CHECK: ; 4 = MemoryPhi({entry,1},{write,2})
; CHECK-NEXT: ; MemoryUse(1)
; CHECK-NEXT: %x = load i32, ptr %p, align 4
; CHECK-NEXT: ; MemoryUse(4)
; CHECK-NEXT: %y = load i32, ptr %q, align 4
; CHECK-NEXT: ; 3 = MemoryDef(4)

; WALKER: MemorySSA (walker) for function: diamond
; WALKER: ; MemoryUse(4) - clobbered by 4 = MemoryPhi({entry,1},{write,2})
; WALKER: ; 3 = MemoryDef(4)->1 - clobbered by 1 = MemoryDef(liveOnEntry)->liveOnEntry

; LIMIT: ; MemoryUse(4)
; LIMIT-NEXT: %x = load
define i32 @diamond(ptr noalias %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %write, label %join
write:
  store i32 2, ptr %q
  br label %join
join:
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  store i32 %y, ptr %p
  ret i32 %x
}

; Each path writes the pointer that the other path reads.
; CHECK: MemorySSA for function: translated
; CHECK: ; MemoryUse(liveOnEntry)
define i32 @translated(ptr noalias %p, ptr noalias %q, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %q
  br label %join
right:
  store i32 2, ptr %p
  br label %join
join:
  %chosen = phi ptr [ %p, %left ], [ %q, %right ]
  %v = load i32, ptr %chosen
  ret i32 %v
}
