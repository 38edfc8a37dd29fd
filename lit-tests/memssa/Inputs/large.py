"""Prints a function that is too large to keep as a test: large.py SHAPE COUNT [INSTRUCTION]."""

import sys

shape, count = sys.argv[1], int(sys.argv[2])
print("@shared = global ptr null")
print("declare void @keep(ptr)")
print("declare void @visit(i32)")
print("declare void @may_throw() memory(none) willreturn")

if shape == "blocks":
    # A chain of blocks with a call in each. The slot escapes in the middle one.
    print("define void @f() {\n  %slot = alloca i32\n  store i32 0, ptr %slot\n  br label %b0")
    for n in range(count):
        capture = "  call void @keep(ptr %slot)\n" if n == count // 2 else ""
        call = f"  call void @visit(i32 {n})\n" if abs(n - count // 2) <= 2 or n in (0, count - 1) else ""
        print(f"b{n}:\n{call}{capture}  br label %b{n + 1}")
    print(f"b{count}:\n  ret void\n}}")
elif shape == "edges":
    # A phi of two slots, with `count` incoming edges.
    cases = " ".join(f"i32 {n}, label %join" for n in range(count - 1))
    arms = ", [ %a, %entry ]" * (count - 1)
    print("define void @f(ptr %p, i32 %x) {\nentry:\n  %a = alloca i32\n  %b = alloca i32")
    print(f"  switch i32 %x, label %other [ {cases} ]\nother:\n  br label %join")
    print(f"join:\n  %either = phi ptr [ %b, %other ]{arms}")
    print("  store i32 0, ptr %either\n  store i32 0, ptr %p\n  ret void\n}")
else:
    # A loop that stores to `count` globals or slots, which are published after it, and then runs the instruction.
    places = [f"{'@' if shape == 'globals' else '%'}place{n}" for n in range(count)]
    definitions = "".join(f"{place} = {'global i32 0' if shape == 'globals' else 'alloca i32'}\n" for place in places)
    opening = "define void @f(i32 %n) {\nentry:\n"
    print(definitions + opening if shape == "globals" else opening + definitions)
    print("  br label %loop\nloop:\n  %i = phi i32 [ 0, %entry ], [ %next, %loop ]")
    for place in places:
        print(f"  store i32 %i, ptr {place}")
    print(f"  {sys.argv[3]}\n  %next = add i32 %i, 1\n  %more = icmp ult i32 %next, %n")
    print("  br i1 %more, label %loop, label %exit\nexit:")
    for place in places:
        print(f"  store atomic ptr {place}, ptr @shared monotonic, align 8")
    print("  ret void\n}")
