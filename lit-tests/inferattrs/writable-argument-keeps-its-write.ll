; A function with a `writable` argument is valid only while its `memory(...)` lets it write its arguments.
; RUN: opt -S -verify-each -passes=inferattrs %s | FileCheck %s

; CHECK: declare i64 @strlen(
declare i64 @strlen(ptr writable dereferenceable(1))
