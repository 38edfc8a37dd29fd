//! Mutants of the functions of the lit tests: their flags, attributes, widths, offsets, order, orderings and edges.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

/// Longer functions test limits, and would take most of a campaign's time.
const MAX_LINES: usize = 90;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 33) as usize % count
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }
}

/// One function of a test, with what it needs of the rest.
pub struct Seed {
    /// The test's folder and its name there, without the suffix.
    pub name: String,
    pub pipelines: Vec<String>,
    lines: Vec<String>,
}

/// Each pattern is replaced by one of its alternatives. `$0` is what it matched, and `%?` any value named before it.
const EDITS: &[(&str, &[&str])] = &[
    (r" (nsw|nuw|exact|disjoint|inbounds|nneg|samesign|volatile|fast)\b", &[""]),
    (r"= (add|sub|mul|shl|trunc)\b", &["$0 nsw", "$0 nuw"]),
    (
        r"\b(add|sub|mul|and|or|xor|shl|lshr|ashr|udiv|sdiv|urem|srem)\b",
        &["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"],
    ),
    (r"\bicmp \w+", &["icmp eq", "icmp ne", "icmp ult", "icmp ule", "icmp ugt", "icmp slt", "icmp sge"]),
    (r"\bicmp\b", &["$0 samesign"]),
    (r"= (udiv|sdiv|lshr|ashr)\b", &["$0 exact"]),
    (r"= or\b", &["$0 disjoint"]),
    (r"\b[sz]ext\b", &["sext", "zext", "zext nneg"]),
    (r"\b(true|false)\b", &["true", "false", "undef", "poison"]),
    (r"\[ [%\w.-]+,", &["[ 0,", "[ 1,", "[ -1,", "[ undef,", "[ poison,", "[ %?,"]),
    (r"^(  .*, )[%\w.-]+$", &["${1}%?", "${1}2147483647", "${1}-2147483648"]),
    (r"^  br i1 [%\w.]+", &["  br i1 %?"]),
    (r" (mustprogress|alwaysinline|byval\(\w+\)|musttail|tail)\b", &[""]),
    (r"^(define) (void|i\d+|ptr)", &["$1 internal $2", "$1 weak $2", "$1 linkonce_odr $2", "$1 noundef $2"]),
    (r"\bgetelementptr\b", &["$0 inbounds", "$0 nuw"]),
    (
        r" (noalias|nounwind|willreturn|nosync|nofree|readonly|writeonly|writable|noundef|nonnull|cold|dead_on_\w+|internal|captures\([^)]*\)|memory\([^)]*\)|dereferenceable\(\d+\))",
        &[""],
    ),
    (
        r"[(,] ?ptr\b",
        &[
            "$0 noalias",
            "$0 captures(none)",
            "$0 readonly",
            "$0 dereferenceable(8)",
            "$0 noalias writable dereferenceable(64)",
            "$0 dead_on_return",
            "$0 initializes((0, 4))",
            "$0 align 16",
        ],
    ),
    (
        r"^declare .*",
        &[
            "$0 nounwind",
            "$0 nounwind willreturn",
            "$0 memory(read)",
            "$0 nounwind willreturn memory(argmem: readwrite)",
            "$0 nosync nofree",
            "$0 cold",
        ],
    ),
    (r"\bcall\b", &["tail call"]),
    (r"\b(load|store) i\d+", &["$1 i8", "$1 i16", "$1 i32", "$1 i64", "$1 i1", "$1 <2 x i16>", "$1 float"]),
    (r"\b(load|store)\b", &["$0 volatile"]),
    (
        r"\b(i\d+) -?\d+\b",
        &[
            "$1 0",
            "$1 1",
            "$1 -1",
            "$1 2",
            "$1 3",
            "$1 4",
            "$1 7",
            "$1 8",
            "$1 16",
            "$1 24",
            "$1 64",
            "$1 undef",
            "$1 poison",
        ],
    ),
    (r", -?\d+$", &[", 0", ", 1", ", -1", ", 2", ", 7", ", 8", ", 31", ", undef"]),
    (r"\balign \d+", &["align 1", "align 4", "align 16"]),
    (r"\[\d+ x", &["[2 x", "[4 x", "[16 x", "[64 x"]),
    (
        r"\b(unordered|monotonic|acquire|release|acq_rel|seq_cst)\b",
        &["unordered", "monotonic", "acquire", "release", "seq_cst"],
    ),
    (
        r"\b(store) (i32 [^,]*, ptr [^,]*).*",
        &["$1 atomic $2 release, align 4", "$1 atomic $2 monotonic, align 4", "$1 atomic $2 unordered, align 4"],
    ),
    (
        r"\b(load) (i32, ptr [^,]*).*",
        &[
            "$1 atomic $2 acquire, align 4",
            "$1 atomic $2 unordered, align 4",
            "$0, !noundef !{}",
            "$0, !range !{i32 0, i32 4}",
        ],
    ),
    (r"llvm\.memcpy", &["llvm.memmove"]),
    (r", ![\w.]+ ![0-9]+", &[""]),
    (r"(label %[\w.]+), (label %[\w.]+)", &["$2, $1", "$1, $1", "$2, $2"]),
    (r"^(  .*)(ptr [%@][\w.]+)", &["${1}ptr %?"]),
    (r"^(  .*?)(ptr [%@][\w.]+)", &["${1}ptr %?"]),
    (r"^(  .* i\d+) [%\w.]+", &["$1 %?"]),
    (
        r"^  (store|call|br|ret) .*",
        &[
            "  fence release\n$0",
            "  fence acquire\n$0",
            "  call void @mutant.opaque()\n$0",
            "  call void @mutant.take(ptr %?)\n$0",
            "  store i8 7, ptr %?\n$0",
            "  store i32 0, ptr %?\n$0",
            "  store ptr %?, ptr @mutant.shared\n$0",
            "  store atomic ptr %?, ptr @mutant.shared monotonic, align 8\n$0",
            "  call void @llvm.memset.p0.i64(ptr %?, i8 0, i64 8, i1 false)\n$0",
            "  call void @llvm.memmove.p0.p0.i64(ptr %?, ptr %?, i64 8, i1 false)\n$0",
        ],
    ),
];
const EXTRAS: &str =
    "declare void @mutant.opaque()\ndeclare void @mutant.take(ptr)\n@mutant.shared = global ptr null\n";

static PATTERNS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| EDITS.iter().map(|edit| Regex::new(edit.0).unwrap()).collect());

/// The names in `text` that start with `sigil`, without it.
fn names(text: &str, sigil: char) -> impl Iterator<Item = &str> {
    text.split(sigil)
        .skip(1)
        .map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).next().unwrap_or(""))
}

impl Seed {
    /// The functions of the tests under `folder`, in an order that does not depend on the file system.
    pub fn all(folder: &Path) -> Vec<Self> {
        let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        let is_test = |path: &Path| path.extension().is_some_and(|extension| extension == "ll");
        let is_about_text = |path: &Path| {
            ["text", "verifier", "targets", "driver", "check", "Output"].iter().any(|name| path.ends_with(name))
        };
        let seeds = |path: std::path::PathBuf| match std::fs::read_to_string(&path) {
            Ok(text) if is_test(&path) && memopt::parse(&text).is_ok() => Self::split(
                &format!("{}.{}", folder.file_name().unwrap().display(), path.file_stem().unwrap().display()),
                &text,
            ),
            _ if path.is_dir() && !is_about_text(&path) => Self::all(&path),
            _ => Vec::new(),
        };
        paths.into_iter().flat_map(seeds).collect()
    }

    fn split(name: &str, text: &str) -> Vec<Self> {
        static PASSES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"RUN: opt [^|]*-passes='?([^' ]+)").unwrap());
        let is_transformation = |passes: &String| {
            passes.parse::<memopt::Pipeline>().is_ok()
                && !["print", "aa-eval", "dot-"].iter().any(|word| passes.contains(word))
        };
        let pipelines: Vec<String> =
            PASSES.captures_iter(text).map(|found| found[1].to_owned()).filter(is_transformation).collect();
        let (mut rest, mut bodies, mut is_inside) = (Vec::new(), Vec::<Vec<&str>>::new(), false);
        for line in text
            .lines()
            .map(|line| line.split(" ; ").next().unwrap_or(""))
            .filter(|line| !line.trim_start().starts_with(';') && !line.is_empty())
        {
            bodies.extend(line.starts_with("define").then(Vec::new));
            is_inside |= line.starts_with("define");
            if is_inside { bodies.last_mut().unwrap() } else { &mut rest }.push(line);
            is_inside &= !(line == "}" || line.starts_with("define") && line.ends_with('}'));
        }
        let seed = |own: &Vec<&str>| {
            let mut lines: Vec<&str> =
                own.iter().chain(rest.iter().filter(|line| !line.starts_with("declare"))).copied().collect();
            let mut others: Vec<Vec<&str>> = bodies.iter().filter(|&body| body != own).cloned().collect();
            others.extend(rest.iter().filter(|line| line.starts_with("declare")).map(|&line| vec![line]));
            let is_named = |body: &Vec<&str>, lines: &[&str]| {
                lines.iter().flat_map(|line| names(line, '@')).any(|name| names(body[0], '@').next() == Some(name))
            };
            while let Some(place) = others.iter().position(|body| is_named(body, &lines)) {
                lines.extend(others.remove(place));
            }
            let mut lines: Vec<String> = lines.into_iter().map(Into::into).collect();
            // Its callers have been left out, so other modules take their place.
            lines[0] = lines[0].replacen("define internal ", "define ", 1);
            (lines.len() <= MAX_LINES).then(|| Self { name: name.into(), pipelines: pipelines.clone(), lines })
        };
        bodies.iter().filter_map(seed).collect()
    }

    /// The generator of this function's `nth` mutant. It depends on no other function, so a new test changes only its own.
    pub fn random(&self, nth: u64) -> Random {
        let bytes = self.lines.iter().flat_map(|line| line.bytes()).map(u64::from).chain([nth]);
        Random(bytes.fold(0, |hash, byte| (hash ^ byte).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)))
    }

    /// A mutant as text and as a module. Most edits of text give something that is no IR, so it takes several tries.
    pub fn valid_mutant(&self, random: &mut Random) -> Option<(String, memopt::Module)> {
        (0..20).map(|_| self.mutate(random)).find_map(|text| memopt::parse(&text).ok().map(|module| (text, module)))
    }

    fn mutate(&self, random: &mut Random) -> String {
        let mut lines = self.lines.clone();
        let mut edits = 1 + random.below(3);
        for _ in 0..200 {
            let (at, other) = (random.below(lines.len()), random.below(lines.len()));
            let is_statement =
                |line: &String| line.starts_with("  ") && !line.starts_with("  br") && !line.starts_with("  ret");
            let has_edited = match random.below(EDITS.len() + 3).checked_sub(3) {
                Some(edit) => Self::edit(&mut lines, at, edit, random),
                None if !is_statement(&lines[at])
                    || !lines[other].starts_with("  ")
                    || at == other
                    || random.below(2) == 0 =>
                {
                    false
                }
                None => {
                    // The statement is dropped, moved or repeated.
                    let line = if random.below(3) == 0 { lines[at].clone() } else { std::mem::take(&mut lines[at]) };
                    lines.insert(other, if random.below(4) == 0 { String::new() } else { line });
                    true
                }
            };
            edits -= usize::from(has_edited);
            if edits == 0 {
                break;
            }
        }
        let text = lines.join("\n");
        // In a narrow type, overflow is within reach of a short run.
        let width = *random.pick(&["i32", "i32", "i32", "i32", "i32", "i32", "i8", "i64"]);
        text.replace("i32", width) + "\n" + EXTRAS
    }

    fn edit(lines: &mut [String], at: usize, edit: usize, random: &mut Random) -> bool {
        let line = &lines[at];
        let found: Vec<_> = PATTERNS[edit].captures_iter(line).collect();
        if found.is_empty() || line.starts_with(['!', 't', '@']) {
            return false;
        }
        let (found, mut replacement) = (random.pick(&found), String::new());
        found.expand(random.pick::<&str>(EDITS[edit].1), &mut replacement);
        let start = lines[..at].iter().rposition(|line| line.starts_with("define")).unwrap_or(0);
        let values: Vec<&str> = lines[start..at].iter().flat_map(|line| names(line, '%')).collect();
        while replacement.contains("%?") && !values.is_empty() {
            replacement = replacement.replacen("%?", &format!("%{}", random.pick(&values)), 1);
        }
        let range = found.get(0).unwrap().range();
        lines[at] = format!("{}{replacement}{}", &line[..range.start], &line[range.end..]);
        true
    }
}
