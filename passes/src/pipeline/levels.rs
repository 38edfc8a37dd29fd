//! The passes of each optimization level, and the reasons for their order.

/// What `default<...>` and `memory<...>` take.
pub(super) const NAMES: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// `simplifycfg` without what changes the shape of the code.
const TIDY: &str = "simplifycfg<no-simplify-cond-branch>";
/// What every `default<...>` level but `O0` starts with.
const EARLY: &str = "sroa,lower-expect,early-cse<memssa>,instcombine,simplifycfg";
/// The passes that exist to use the points-to sets.
const POINTS_TO: &str = "dead-fields,const-globals,thread-local-locks,devirtualize,thread-local-atomics";

/// The memory passes that follow those. Their order has these reasons:
///
/// 1. `heap-to-stack` and `memcpyopt` make new slots and free old ones of their copies, so `sroa` runs again.
/// 2. `licm` comes before `gvn`, which then merges the loads that were hoisted, and forwards to the promoted ones.
/// 3. `const-tables` needs `gvn` to have made the stored values constant.
/// 4. The second `memcpyopt` takes the copies that `gvn` has stopped reading, and `dse` what all have left dead.
/// 5. A copy through a vector register hides its bytes from the other passes, so `wide-copies` comes last.
const MEMORY: &str = "heap-to-stack,memcpyopt,sroa,loop-versioning-licm,licm<flagged-stores>,gvn<spare-registers>,\
                      const-tables,memcpyopt,dse<sink-stores>,adce,sroa<wide-copies>";

/// `memory<...>`: the memory passes alone, for code that has been optimized already.
///
/// `sroa`, `early-cse` and `simplifycfg` shrink each body, so that the analyses across functions have less to read and
/// see pointers as values, not as the contents of slots. The points-to constraints use what `function-attrs` infers.
pub(super) fn memory(level: &str) -> Option<String> {
    Some(match level {
        "O0" => "verify".into(),
        "O1" | "Oz" => format!("sroa,early-cse<memssa>,memcpyopt,dse,{TIDY}"),
        "O2" | "O3" | "Os" => format!(
            "sroa,early-cse<memssa>,{TIDY},function-attrs,dead-on-return,require<points-to>,{POINTS_TO},\
             {MEMORY},{TIDY},export-scopes"
        ),
        _ => return None,
    })
}

/// `default<...>`: a whole optimizer, for a front end's own output. It has four parts.
///
/// 1. Each body is put in SSA form and tidied, so that the passes across functions see values and small bodies.
/// 2. The walk of the call graph inlines into each function and then simplifies it, so that its callers judge it by
///    what is left of it. Selects are formed only after `jump-threading`, which needs the branches. Dead stores
///    wait for part 3, since they seldom change what is inlined.
/// 3. With the calls that remain settled, parameters are promoted, and points-to sets are solved for the memory passes.
/// 4. Last comes what would hide things from other passes: tables, partial unrolling and tail calls.
pub(super) fn default(level: &str) -> Option<String> {
    let (inline, unswitch, unroll) = match level {
        "O0" => return Some("always-inline".into()),
        "O1" | "Oz" => {
            return Some(format!(
                "{EARLY},cgscc(inline,simplifycfg,sroa,early-cse<memssa>,instcombine,simplifycfg<speculate-blocks>,function-attrs),\
                 elim-avail-extern,globaldce,lower-constant-intrinsics,memcpyopt,dse,adce,simplifycfg"
            ));
        }
        "O2" | "Os" => ("inline", "simple-loop-unswitch", "loop-unroll"),
        "O3" => ("inline<aggressive>", "simple-loop-unswitch<nontrivial>", "loop-unroll<O3>"),
        _ => return None,
    };
    Some(format!(
        "{EARLY},globalopt,ipsccp,\
         cgscc({inline},simplifycfg,sroa,early-cse<memssa>,instcombine,jump-threading,correlated-propagation,\
           simplifycfg<speculate-blocks>,\
           loop-rotate,simplifycfg,reassociate,licm,{unswitch},indvars,loop-idiom,loop-deletion,loop-unroll-full,\
           memcpyopt,sroa,gvn<spare-registers>,instcombine,jump-threading,correlated-propagation,adce,\
           simplifycfg<speculate-blocks;hoist-common-insts;sink-common-insts>,function-attrs),\
         elim-avail-extern,globaldce,globalopt,argpromotion,deadargelim,function-attrs,dead-on-return,\
         require<selective-points-to>,{POINTS_TO},lower-constant-intrinsics,aggressive-instcombine,{MEMORY},\
         simplifycfg<switch-to-lookup>,{unroll},instcombine,simplifycfg<speculate-blocks>,tailcallelim,globaldce"
    ))
}
