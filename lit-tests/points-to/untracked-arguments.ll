; A callee that touches only its arguments also touches those that have no points-to set.
; RUN: opt -S -aa-pipeline=basic-aa,andersen-aa -passes=gvn %s | FileCheck %s
; RUN: opt -S -passes='require<globals-aa>,function(gvn)' %s | FileCheck %s

declare void @write_far(ptr addrspace(1)) memory(argmem: write)
declare void @write_lanes(<2 x ptr>) memory(argmem: write)
declare void @read_far(ptr addrspace(1)) memory(argmem: read)

define internal void @writes_far(ptr %cell) {
  %q = load ptr addrspace(1), ptr %cell
  call void @write_far(ptr addrspace(1) %q)
  ret void
}

define internal void @writes_lanes(ptr %cell) {
  %q = load <2 x ptr>, ptr %cell
  call void @write_lanes(<2 x ptr> %q)
  ret void
}

define internal void @reads_far(ptr %cell) {
  %q = load ptr addrspace(1), ptr %cell
  call void @read_far(ptr addrspace(1) %q)
  ret void
}

@cell = external global <2 x ptr>
@shared = global i32 0

; CHECK-LABEL: @forwards_past_read(
; CHECK: ret i32 1
define i32 @forwards_past_read() {
  store i32 1, ptr @shared
  call void @reads_far(ptr @cell)
  %v = load i32, ptr @shared
  ret i32 %v
}

; CHECK-LABEL: @reloads_after_write_in_other_address_space(
; CHECK: ret i32 %v
define i32 @reloads_after_write_in_other_address_space() {
  store i32 1, ptr @shared
  call void @writes_far(ptr @cell)
  %v = load i32, ptr @shared
  ret i32 %v
}

; CHECK-LABEL: @reloads_after_write_through_vector(
; CHECK: ret i32 %v
define i32 @reloads_after_write_through_vector() {
  store i32 1, ptr @shared
  call void @writes_lanes(ptr @cell)
  %v = load i32, ptr @shared
  ret i32 %v
}
