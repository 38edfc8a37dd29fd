//! Older data layouts, brought up to date. LLVM 22 would do the same to a file that we wrote, and so
//! would lay out its types differently from the passes that had worked on it.

/// The layout that LLVM 22 reads `layout` as, on this target.
pub(super) fn upgrade(layout: &str, triple: &str) -> String {
    let mut specs: Vec<&str> = layout.split('-').collect();
    let arch = triple.split('-').next().unwrap_or_default();
    let is_arch = |prefixes: &[&str]| prefixes.iter().any(|prefix| arch.starts_with(prefix));
    if layout.is_empty() {
        return String::new();
    }
    let (is_aarch64, is_x86) =
        (is_arch(&["aarch64", "arm64"]), is_arch(&["x86_64", "amd64", "i386", "i486", "i586", "i686"]));
    if (is_aarch64 || is_x86) && !specs.contains(&"p270:32:32") {
        let anchor = if specs.contains(&"p:32:32") { "p:32:32" } else { "m:" };
        insert_after(&mut specs, anchor, "p270:32:32-p271:32:32-p272:64:64");
    }
    if is_aarch64 && !specs.contains(&"Fn32") {
        specs.push("Fn32");
    }
    // The 32-bit ABI of MIPS, which has its own mangling, never had 128-bit integers.
    let aligns_i128 =
        is_arch(&["sparc", "powerpc64", "ppc64", "wasm"]) || is_arch(&["mips64"]) && !specs.contains(&"m:m");
    if aligns_i128 && !specs.contains(&"i128:128") {
        insert_after(&mut specs, "i64:64", "i128:128");
    }
    if triple.contains("-aix") && !specs.contains(&"f64:32:64") {
        let place = specs.iter().position(|&spec| spec == "S128").unwrap_or(specs.len());
        specs.insert(place, "f64:32:64");
    }
    if is_arch(&["riscv64", "loongarch64"]) {
        specs.iter_mut().filter(|spec| **spec == "n64").for_each(|spec| *spec = "n32:64");
    }
    if is_x86 && !triple.contains("elfiamcu") && !specs.contains(&"i128:128") {
        let place = specs.iter().skip(1).take_while(|spec| spec.starts_with(['m', 'p', 'i'])).count();
        specs.insert(1 + place, "i128:128");
    }
    if is_arch(&["amdgcn"]) {
        specs.iter_mut().filter(|spec| **spec == "p8:128:128").for_each(|spec| *spec = "p8:128:128:128:48");
    }
    if is_arch(&["amdgcn", "r600"]) && !specs.contains(&"m:e") {
        specs.insert(0, "m:e");
    }
    specs.join("-")
}

/// Puts `new` after the first specification that starts with `anchor`, if there is one.
fn insert_after<'a>(specs: &mut Vec<&'a str>, anchor: &str, new: &'a str) {
    if let Some(place) = specs.iter().position(|spec| spec.starts_with(anchor)) {
        specs.insert(place + 1, new);
    }
}
