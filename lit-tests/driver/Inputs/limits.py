"""Usage: limits.py OPT"""

import resource
import subprocess
import sys


def using(ty: str) -> str:
    return f"""define {ty} @f(ptr %p) {{
      %a = alloca {ty}
      store {ty} zeroinitializer, ptr %a
      call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 4, i1 false)
      %v = load {ty}, ptr %a
      ret {ty} %v
    }}"""


def nested(before: str, core: str, after: str, depth: int) -> str:
    return before * depth + core + after * depth


def chain(first: str, step: str, length: int) -> str:
    return "\n".join([first, *(step.replace("NEXT", str(n + 1)).replace("LAST", str(n)) for n in range(length))]) + "\n"


def address(depth: int) -> str:
    return "@g = global ptr " + nested("getelementptr (i8, ptr ", "@g", ", i64 1)", depth)


DEEP, LONG = "levels deep", 100_000

# A name, a module, and what the refusal says if there is to be one.
CASES = [
    ("deep array", using(nested("[1 x ", "i32", "]", 1000)), None),
    ("deep struct", using(nested("{", "i32", "}", 1000)), None),
    ("too deep a type", using(nested("{", "i32", "}", LONG)), DEEP),
    ("too deep a named type", chain("%t0 = type {i8}", "%tNEXT = type {%tLAST}", LONG), DEEP),
    ("type that doubles", chain("%t0 = type {i8}", "%tNEXT = type {%tLAST, %tLAST}", 50) + using("%t50"), None),
    ("type beyond any size", chain("%t0 = type {i8}", "%tNEXT = type {%tLAST, %tLAST}", 200) + using("%t200"), None),
    ("deep constant", address(500), None),
    ("too deep a constant", address(LONG), DEEP),
    ("too deep a node", "!0 = " + nested("!{", "", "}", LONG), DEEP),
    ("long chain of nodes", chain("!0 = !{}", "!NEXT = !{!LAST}", LONG) + f"!n = !{{!{LONG}}}", None),
    ("long chain of aliases", chain("@a0 = global i8 0", "@aNEXT = alias i8, ptr @aLAST", LONG), None),
    ("huge array", using("[4000000000000 x i64]"), None),
    ("huge array of nothing", using("[4000000000000 x {}]"), None),
    ("huge global", "@g = constant [4000000000000 x i8] zeroinitializer\n" + using("i8").replace("%a,", "@g,"), None),
    ("widest integer", using("i8388608"), None),
    ("too wide an integer", using("i8388609"), "from 1 to 8388608 bits"),
    ("too long a number", "@g = global i8388608 " + "9" * 1_000_000, "significant bits"),
    ("longest vector", using("<1048576 x i8>"), None),
    ("too long a vector", using("<1048577 x i8>"), "lanes"),
    ("huge numbers", "define i8 @4000000000(i8 %4000000000) { ret i8 %4000000000 } !4000000000 = !{}", None),
    ("too large a number", "define void @f(i8 %99999999999) { ret void }", "does not fit in 32 bits"),
]


def limit_resources() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def main() -> int:
    failures = 0
    for name, text, refusal in CASES:
        command = [sys.argv[1], "-O2", "-j2", "-verify-each", "-o", "/dev/null"]
        result = subprocess.run(command, input=text, capture_output=True, text=True, preexec_fn=limit_resources)
        if result.returncode != (1 if refusal else 0) or (refusal or "") not in result.stderr.partition("\n")[0]:
            print(f"{name}: exit status {result.returncode}: {result.stderr[:400]}")
            failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
