"""Usage: calls.py tree|chain DEPTH ATTRIBUTE. Prints functions that each call the one before, twice or once."""

import sys

shape, depth, attribute = sys.argv[1], int(sys.argv[2]), sys.argv[3]
print("define internal void @f0(ptr %p) {\n  store volatile i32 0, ptr %p\n  ret void\n}")
for level in range(1, depth + 1):
    call = f"  call void @f{level - 1}(ptr %p)\n"
    rest = call if shape == "tree" else f"  store volatile i32 {level}, ptr %p\n"
    linkage = "" if level == depth else "internal "
    print(f"define {linkage}void @f{level}(ptr %p) {attribute} {{\n{call}{rest}  ret void\n}}")
