; The parser has shortcuts for the commonest types, opcodes and numbers. These only start as those do.
; RUN: %{same-as-llvm}

declare i1 @test(ptr, ...)

define i320 @twins(ptr addrspace(1) %0, ptr  addrspace(2) %1, i8 * %2, i16 %3, i128 %4, i640 %5, i80 %6, i32 ; comment
    %7) {
  %9999999 = call i1 (ptr, ...) @test(ptr	%2, i1 /* comment */ true)
  %10000000 = load	i320, ptr addrspace(1) %0
  %123456789 = getelementptr inbounds nuw nusw i8, ptr %2, i64 99999999
  store  i1 %9999999, ptr %123456789, align 4294967296
   store i64 100000000, ptr %123456789
  br label %load
load:
  ret i320 %10000000
}
