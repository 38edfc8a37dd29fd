; RUN: opt -S -passes=inferattrs %s | FileCheck %s

; An allocator says what its block holds, and which arguments give its size and alignment. It may call back.
; CHECK: Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0)
; CHECK-NEXT: declare noalias noundef ptr @malloc(i64)
declare ptr @malloc(i64)

; CHECK: Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1)
; CHECK-NEXT: declare noalias noundef ptr @calloc(i64, i64)
declare ptr @calloc(i64, i64)

; CHECK: allockind("alloc,uninitialized") allocsize(1)
; CHECK-NEXT: declare noalias noundef ptr @aligned_alloc(i64 allocalign noundef, i64)
declare ptr @aligned_alloc(i64 noundef, i64)

; `free` is of their family, and is not `nofree`.
; CHECK: Function Attrs: mustprogress nounwind willreturn allockind("free")
; CHECK-NEXT: declare void @free(ptr allocptr captures(none))
declare void @free(ptr)

; A function that does not use the heap frees nothing. Each argument says which way it is accessed.
; CHECK: Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite){{$}}
; CHECK-NEXT: declare ptr @strcpy(ptr writeonly, ptr readonly captures(none))
declare ptr @strcpy(ptr, ptr)

; What the declaration says of memory is narrowed.
; CHECK: Function Attrs: {{.*}} memory(argmem: read){{$}}
; CHECK-NEXT: declare i64 @strlen(ptr captures(none))
declare i64 @strlen(ptr) memory(read)

; A `nobuiltin` declaration is not the library's.
; CHECK: Function Attrs: nobuiltin{{$}}
; CHECK-NEXT: declare i32 @strcmp(ptr, ptr)
declare i32 @strcmp(ptr, ptr) nobuiltin
