//! `export-scopes`: writes what the points-to sets know of a loop's accesses into the IR, for LLVM's later passes.
//!
//! ```llvm
//! ; before                          ; after, if %in and %out never point into the same object
//! %v = load float, ptr %in.i        %v = load float, ptr %in.i, !alias.scope !0
//! store float %w, ptr %out.i        store float %w, ptr %out.i, !noalias !0
//! ```
//!
//! The vectorizer then needs no run-time test, and the scheduler may move a load above a store. To keep the metadata
//! small, only innermost loops get any, and only for the pairs that neither their bases nor their types tell apart.
//! The sets hold for the whole of a run, so the scopes need no declaration.

use memopt_ir::{Inst, Md, MdKind, Value};
use memopt_memssa::{Site, View};
use smallvec::SmallVec;

use crate::pass::Action;
use crate::report::statistics;
use crate::utils::scopes;
use crate::{PassInfo, Unit};

statistics!("export-scopes" { SCOPES "alias scopes made from points-to sets", });

pub(crate) static PASS: PassInfo = PassInfo {
    statistics: STATISTICS,
    ..PassInfo::new("export-scopes", "Writes points-to results for loops as alias scopes", Action::Function(run))
};

/// Each pair of bases is compared, and each access lists up to all of them.
const MAX_BASES: usize = 8;
const MAX_ACCESSES: usize = 64;
const MAX_SITES: usize = 16;

/// The accesses of one loop through one pointer.
struct Group {
    base: Value,
    sites: SmallVec<[(Site, bool); 4]>,
    accesses: SmallVec<[Inst; 4]>,
}

fn run(unit: &mut Unit) {
    if unit.facts.points_to().is_none() || unit.flow().loops().iter().len() == 0 {
        return;
    }
    let (ctx, flow, effects) = (unit.ctx, unit.flow(), unit.effects());
    let loops = flow.loops();
    let accesses_of = |around| {
        let insts = loops.blocks(around).iter().flat_map(|&block| effects.func.insts(block));
        insts.filter(|&inst| effects.func.as_load(inst).is_some() || effects.func.as_store(inst).is_some())
    };
    let is_innermost = |&around: &_| loops.blocks(around).iter().all(|&block| loops.innermost(block) == Some(around));
    // A call in the loop would keep the vectorizer out, and cut the scheduler's regions short.
    let is_plain = |&around: &_| {
        loops
            .blocks(around)
            .iter()
            .flat_map(|&block| effects.func.insts(block))
            .all(|it| !effects.func.is_real_call(ctx, it))
            && accesses_of(around).any(|inst| effects.func.as_store(inst).is_some())
    };
    let small = loops.iter().filter(|&around| loops.blocks(around).len() <= MAX_ACCESSES);
    let chosen: Vec<Vec<Inst>> =
        small.filter(is_innermost).filter(is_plain).map(|it| accesses_of(it).take(MAX_ACCESSES).collect()).collect();
    if chosen.is_empty() {
        return;
    }
    let (editor, _) = unit.edit();
    let view = editor.view();
    let pairs: Vec<_> = chosen.iter().flat_map(|accesses| find_scopes(&view, accesses)).collect();
    if pairs.is_empty() {
        return;
    }
    let ((func, report), domain) = (unit.edit_freely(), ctx.new_md_self_tuple(&[]));
    for (members, others) in pairs {
        let scope: Md = ctx.new_md_self_tuple(&[Some(domain)]);
        report.count(&SCOPES);
        members.into_iter().for_each(|access| scopes::append(ctx, func, access, MdKind::ALIAS_SCOPE, &[scope]));
        others.into_iter().for_each(|access| scopes::append(ctx, func, access, MdKind::NOALIAS, &[scope]));
    }
}

/// For each scope that is worth having, its accesses and those that are apart from them.
fn find_scopes(view: &View, accesses: &[Inst]) -> Vec<(SmallVec<[Inst; 4]>, Vec<Inst>)> {
    let (func, sets) = (view.func, view.effects().facts.points_to().expect("the pass has checked"));
    // An object of this function that has gone has been merged into another.
    let is_current = |&(site, _): &(Site, bool)| match site {
        Site::Stack(owner, made) | Site::Heap(owner, made) if owner == func.global() => {
            made.as_inst().is_some_and(|inst| func.is_live(inst) && func.is_used(inst))
        }
        _ => true,
    };
    let mut groups: Vec<Group> = Vec::new();
    for &access in accesses.iter().filter(|&&access| !view.ssa().behavior(access).is_ordered) {
        let base = view.location(access).expect("a load or store has a location").address.base;
        if let Some(group) = groups.iter_mut().find(|group| group.base == base) {
            group.accesses.push(access);
        } else if let Some(sites) =
            sets.sites(view.ctx, func.global(), base, MAX_SITES).filter(|it| it.iter().all(is_current))
        {
            groups.extend((groups.len() < MAX_BASES).then(|| Group {
                base,
                sites,
                accesses: smallvec::smallvec![access],
            }));
        }
    }
    let may_be_one =
        |a: &(Site, bool), b: &(Site, bool)| a.0 == b.0 || a.1 && b.1 && [a.0, b.0].contains(&Site::Outside);
    let is_news = |ours: &Group, theirs: &Group| {
        let mut pairs = ours.accesses.iter().flat_map(|&a| theirs.accesses.iter().map(move |&b| [a, b]));
        ours.sites.iter().all(|a| theirs.sites.iter().all(|b| !may_be_one(a, b)))
            && pairs.any(|pair| {
                pair.iter().any(|&it| func.as_store(it).is_some()) && !view.are_plainly_apart(pair[0], pair[1])
            })
    };
    let scope_of = |(place, group): (usize, &Group)| {
        let apart = groups[place + 1..].iter().filter(|other| is_news(group, other));
        let others: Vec<Inst> = apart.flat_map(|other| other.accesses.iter().copied()).collect();
        (!others.is_empty()).then(|| (group.accesses.clone(), others))
    };
    groups.iter().enumerate().filter_map(scope_of).collect()
}
