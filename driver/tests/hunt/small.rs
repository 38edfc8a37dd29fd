//! Every function of a few statements over two objects, `%a` and `%b`.

/// `X` is either object and `Y` the other. `N` makes a name unique.
const STATEMENTS: &[&str] = &[
    "store i32 %v, ptr %X",
    "store i16 0, ptr %X",
    "%highN = getelementptr i8, ptr %X, i64 2\n  store i32 1, ptr %highN, align 2",
    "%loadedN = load i32, ptr %X\n  call void @note(i32 %loadedN)",
    "%movedN = load i32, ptr %X\n  store i32 %movedN, ptr %Y",
    "call void @llvm.memcpy.p0.p0.i64(ptr %Y, ptr %X, i64 8, i1 false)",
    "call void @llvm.memset.p0.i64(ptr %X, i8 0, i64 8, i1 false)",
    "call void @lend(ptr %X)",
    "store atomic ptr %X, ptr @shared monotonic, align 8",
    "fence release\n  %seenN = load atomic i32, ptr %X acquire, align 4",
];

/// Each object is made by one of these: as a parameter, or by a first statement.
const OBJECTS: &[(&str, &str)] = &[
    (", ptr %X", ""),
    (", ptr noalias writable dereferenceable(8) %X", ""),
    ("", "%X = alloca i64"),
    ("", "%X = call ptr @malloc(i64 8)"),
];

/// The statements before the last, and the last, go where `HEAD` and `TAIL` are.
const SHAPES: &[&str] = &[
    "HEAD\n  TAIL",
    "HEAD\n  br i1 %c, label %then, label %done\nthen:\n  TAIL\n  br label %done\ndone:",
    "br label %loop\nloop:\n  HEAD\n  TAIL\n  %again = call i1 @again()\n  br i1 %again, label %loop, label %done\ndone:",
];

pub fn count(length: u32) -> u64 {
    (OBJECTS.len().pow(2) * SHAPES.len() * (2 * STATEMENTS.len()).pow(length)) as u64
}

/// The function with this number, below [`count`].
pub fn function(length: u32, mut number: u64) -> String {
    let mut digit = |base: usize| {
        let digit = number % base as u64;
        number /= base as u64;
        digit as usize
    };
    let objects = ["a", "b"].map(|name| {
        let (parameter, first) = OBJECTS[digit(OBJECTS.len())];
        (parameter.replace('X', name), first.replace('X', name))
    });
    let mut statement = |place: u32| {
        let (own, other) = [("a", "b"), ("b", "a")][digit(2)];
        STATEMENTS[digit(STATEMENTS.len())].replace('X', own).replace('Y', other).replace('N', &place.to_string())
    };
    let (head, tail) = ((1..length).map(&mut statement).collect::<Vec<_>>().join("\n  "), statement(0));
    let body = SHAPES[digit(SHAPES.len())].replace("HEAD", &head).replace("TAIL", &tail);
    format!(
        "define i32 @f(i32 %v, i1 %c{}{}) {{\n  {}\n  {}\n  {body}\n  %result = load i32, ptr %a\n  ret i32 %result\n}}\n\
         @shared = global ptr null\n\
         declare noalias ptr @malloc(i64)\n\
         declare void @lend(ptr captures(none))\n\
         declare void @note(i32) nounwind memory(inaccessiblemem: readwrite)\n\
         declare i1 @again() nounwind willreturn memory(inaccessiblemem: readwrite)\n",
        objects[0].0, objects[1].0, objects[0].1, objects[1].1
    )
}
