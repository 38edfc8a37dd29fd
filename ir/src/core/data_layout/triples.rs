//! The data layout that each target triple implies.

/// Returns the layout of `arch-vendor-os-environment`. Like LLVM, this reads the parts by position.
pub(super) fn layout_of(triple: &str) -> Option<&'static str> {
    let mut parts = triple.splitn(4, '-');
    let [arch, _vendor, os, environment] = std::array::from_fn(|_| parts.next().unwrap_or(""));
    let os_is = |names: &[&str]| names.iter().any(|name| os.starts_with(name));
    let mach_o = environment.ends_with("macho")
        || os_is(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "visionos", "driverkit", "bridgeos"]);
    let coff = os_is(&["windows", "win32", "uefi"]) && !environment.ends_with("elf");
    let (linux, aix, emscripten) = (os_is(&["linux"]), os_is(&["aix"]), os_is(&["emscripten"]));
    let arm = arch.starts_with("arm") || arch.starts_with("thumb");

    macro_rules! x86_64 {
        ($start:literal) => {
            concat!($start, "-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128")
        };
    }
    macro_rules! x86 {
        ($start:literal, $end:literal) => {
            concat!($start, "-p:32:32-p270:32:32-p271:32:32-p272:64:64-", $end)
        };
    }
    macro_rules! aarch64 {
        ($start:literal, $small:literal) => {
            concat!($start, "-p270:32:32-p271:32:32-p272:64:64", $small, "-i64:64-i128:128-n32:64-S128-Fn32")
        };
    }
    macro_rules! amdgpu {
        ($pointers:literal, $end:literal) => {
            concat!(
                "e-m:e-",
                $pointers,
                "-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048",
                "-n32:64-S32-A5-G1",
                $end
            )
        };
    }

    Some(match arch {
        "x86_64" | "x86_64h" | "amd64" => match () {
            () if mach_o => x86_64!("e-m:o"),
            () if coff => x86_64!("e-m:w"),
            () if environment.ends_with("x32") => x86_64!("e-m:e-p:32:32"),
            () => x86_64!("e-m:e"),
        },
        "i386" | "i486" | "i586" | "i686" => match () {
            () if mach_o => x86!("e-m:o", "i128:128-f64:32:64-f80:128-n8:16:32-S128"),
            () if coff && environment.starts_with("gnu") => x86!("e-m:x", "i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"),
            () if coff => x86!("e-m:x", "i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"),
            () => x86!("e-m:e", "i128:128-f64:32:64-f80:32-n8:16:32-S128"),
        },
        "aarch64" | "arm64" | "arm64e" | "arm64ec" => match () {
            () if mach_o => aarch64!("e-m:o", ""),
            () if coff => aarch64!("e-m:w", "-p:64:64-i32:32"),
            () if environment.ends_with("ilp32") => aarch64!("e-m:e-p:32:32", "-i8:8:32-i16:16:32"),
            () => aarch64!("e-m:e", "-i8:8:32-i16:16:32"),
        },
        "aarch64_be" => aarch64!("E-m:e", "-i8:8:32-i16:16:32"),
        "arm64_32" | "aarch64_32" => aarch64!("e-m:o-p:32:32", ""),
        _ if arm => match () {
            () if mach_o && arch.ends_with("v7k") => "e-m:o-p:32:32-Fi8-i64:64-a:0:32-n32-S128",
            () if mach_o && arch.ends_with('m') && arch != "arm" => {
                "e-m:o-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64"
            }
            () if mach_o => "e-m:o-p:32:32-Fi8-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32",
            () if coff => "e-m:w-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
            () if arch.contains("eb") => "E-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
            () => "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
        },
        "powerpc" | "ppc" | "ppc32" if aix => "E-m:a-p:32:32-Fi32-i64:64-n32-f64:32:64",
        "powerpc" | "ppc" | "ppc32" => "E-m:e-p:32:32-Fn32-i64:64-n32",
        "powerpcle" | "ppcle" | "ppc32le" => "e-m:e-p:32:32-Fn32-i64:64-n32",
        "powerpc64" | "ppc64" => match () {
            () if aix => "E-m:a-Fi64-i64:64-i128:128-n32:64-f64:32:64-S128-v256:256:256-v512:512:512",
            () if linux && environment.starts_with("musl") => {
                "E-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"
            }
            () if linux => "E-m:e-Fi64-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
            () if os_is(&["freebsd", "openbsd"]) => "E-m:e-Fn32-i64:64-i128:128-n32:64",
            () => "E-m:e-Fi64-i64:64-i128:128-n32:64",
        },
        "powerpc64le" | "ppc64le" if linux => "e-m:e-Fn32-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512",
        "powerpc64le" | "ppc64le" => "e-m:e-Fn32-i64:64-i128:128-n32:64",
        "riscv32" => "e-m:e-p:32:32-i64:64-n32-S128",
        "riscv64" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "wasm32" if emscripten => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20",
        "wasm32" => "e-m:e-p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        "wasm64" if emscripten => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-f128:64-n32:64-S128-ni:1:10:20",
        "wasm64" => "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20",
        "amdgcn" => amdgpu!(
            "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48\
             -p9:192:256:256:32",
            "-ni:7:8:9"
        ),
        "r600" => amdgpu!("p:32:32", ""),
        _ => return None,
    })
}
