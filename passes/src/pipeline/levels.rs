//! The passes of each optimization level, and the reasons for their order.

/// What `default<...>` and `memory<...>` take.
pub(super) const NAMES: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// `simplifycfg` without what changes the shape of the code.
const TIDY: &str = "simplifycfg<no-speculate-blocks;no-simplify-cond-branch>";

/// `memory<...>`: the memory passes alone, for code that has been optimized already. The order of `O2` has these reasons:
///
/// 1. `sroa`, `early-cse` and `simplifycfg` shrink each body, so that the analyses across functions have less to read
///    and see pointers as values, not as the contents of slots.
/// 2. `function-attrs` comes before `require<points-to>`, whose constraints use the inferred attributes.
/// 3. `heap-to-stack` and `memcpyopt` make new slots and free old ones of their copies, so `sroa` runs again.
/// 4. `licm` comes before `gvn`, which then merges the loads that were hoisted, and forwards to the promoted ones.
/// 5. `const-tables` needs `gvn` to have made the stored values constant.
/// 6. The second `memcpyopt` takes the copies that `gvn` has stopped reading. `dse` follows every pass that leaves a
pub(super) fn memory(level: &str) -> Option<String> {
    Some(match level {
        "O0" => "verify".into(),
        "O1" | "Oz" => format!("sroa,early-cse<memssa>,memcpyopt,dse,{TIDY}"),
        "O2" | "O3" | "Os" => format!(
            "sroa,early-cse<memssa>,{TIDY},function-attrs,require<points-to>,\
             heap-to-stack,memcpyopt,sroa,licm<flagged-stores>,gvn<spare-registers>,\
             const-tables,memcpyopt,dse<sink-stores>,adce,{TIDY}"
        ),
        _ => return None,
    })
}

pub(super) fn default(level: &str) -> Option<String> {
    memory(level)
}
