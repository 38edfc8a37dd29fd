//! Chooses the functions that get one instance for all their callers, so that the paths through the others fit.
//!
//! The number of call paths is exponential in their length. Copying until the room is spent would leave most functions
//! without a context, for the sake of a few that are both large and called from many places. Cutting the paths at
//! those few keeps the context of all that lie between two cuts. A large recursive component is first broken up, at
//! the members that most of its cycles pass through.
//!
//! Cost: a pass over the call graph for each round of cuts, which are made greedily by the room that they save.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use fixedbitset::FixedBitSet;
use memopt_ir::Components;

use super::expand::{Plan, instance_size};
use super::summary::Summaries;
use crate::points_to::callees::{Callees, HiddenCallers, Procedure, holder, procedures};
use crate::points_to::constraints::Constraints;

/// A component with more members than this is broken up if the paths do not fit.
const MAX_MEMBERS: usize = 4;
/// Each round cuts one member of a component in this many.
const MEMBERS_PER_CUT: usize = 32;
/// A component that is still large after so many rounds is copied or cut as a whole.
const MAX_ROUNDS: usize = 32;
/// After each so many cuts a round makes one more at once, so that the rounds are logarithmic in the cuts.
const CUTS_PER_EXTRA: usize = 32;
/// Once cuts are needed they aim at this many times less than the room. A few more cuts save most of the solver's time.
const SPARE_ROOM: usize = 3;

pub(super) struct Cuts {
    /// The functions whose callers have to share an instance.
    pub(super) shared: FixedBitSet,
    /// Functions have one number if they call one another, on paths that are not cut.
    pub(super) component: SecondaryMap<Procedure, usize>,
}

/// The calls that give their callee a context.
struct Paths<'a> {
    constraints: &'a Constraints,
    sizes: SecondaryMap<Procedure, usize>,
    /// The caller of each such call of a function.
    callers: SecondaryMap<Procedure, Vec<Procedure>>,
    /// Whether a function has an instance with no context as well.
    has_root: SecondaryMap<Procedure, bool>,
    /// Callers come first.
    components: Components<Procedure>,
    cuts: Cuts,
}

pub(super) fn find_cuts(
    constraints: &Constraints,
    callees: &Callees,
    summaries: Option<&Summaries>,
    plan: Plan,
) -> Cuts {
    let cuts = Cuts { shared: FixedBitSet::with_capacity(constraints.groups.len()), component: SecondaryMap::new() };
    let (sizes, callers, has_root, components) = Default::default();
    let mut paths = Paths { constraints, sizes, callers, has_root, components, cuts };
    for procedure in procedures(constraints) {
        paths.sizes[procedure] = instance_size(&constraints.groups[procedure.index()], summaries);
        paths.has_root[procedure] = callees.hidden_callers[procedure] != HiddenCallers::None;
        if plan.copies(constraints, procedure) {
            let callers = callees.callers[procedure].iter().filter_map(|&place| holder(constraints, place));
            paths.callers[procedure] = callers.collect();
        }
    }
    paths.find_components();
    if paths.measure().0 <= plan.room as f64 {
        return paths.cuts;
    }
    for _ in 0..MAX_ROUNDS {
        if !paths.break_large_components() {
            break;
        }
    }
    let mut cuts = 0;
    loop {
        let (copied, mut savings) = paths.measure();
        if copied <= (plan.room / SPARE_ROOM) as f64 || savings.is_empty() {
            return paths.cuts;
        }
        savings.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best = savings.iter().take(1 + cuts / CUTS_PER_EXTRA).flat_map(|saving| saving.1);
        let best: Vec<Procedure> = best.copied().collect();
        cuts += best.len();
        paths.cut(&best);
    }
}

impl Paths<'_> {
    fn find_components(&mut self) {
        self.components.search(procedures(self.constraints), |callee, nth| self.callers[callee].get(nth).copied());
        for (number, members) in self.components.iter().enumerate() {
            members.iter().for_each(|&member| self.cuts.component[member] = number);
        }
    }

    /// Returns whether there were any.
    fn break_large_components(&mut self) -> bool {
        let mut hubs = Vec::new();
        // The calls of each member and by it, within its component.
        let mut degrees = SecondaryMap::<Procedure, (usize, usize)>::new();
        for members in self.components.iter().filter(|members| members.len() > MAX_MEMBERS) {
            for &member in members {
                let component = &self.cuts.component;
                for &caller in self.callers[member].iter().filter(|&&caller| component[caller] == component[member]) {
                    degrees[member].0 += 1;
                    degrees[caller].1 += 1;
                }
            }
            let mut ranked = members.to_vec();
            ranked.sort_unstable_by_key(|&member| (Reverse(degrees[member].0 * degrees[member].1), member));
            hubs.extend(&ranked[..members.len().div_ceil(MEMBERS_PER_CUT)]);
        }
        self.cut(&hubs);
        !hubs.is_empty()
    }

    fn cut(&mut self, procedures: &[Procedure]) {
        for &procedure in procedures {
            self.cuts.shared.insert(procedure.index());
            self.callers[procedure].clear();
        }
        self.find_components();
    }

    /// The component of the caller, for each call that enters the component of `members`.
    fn entries(&self, members: &[Procedure]) -> impl Iterator<Item = usize> {
        let component = &self.cuts.component;
        let callers = members.iter().flat_map(|&member| &self.callers[member]);
        callers.map(|&caller| component[caller]).filter(move |&caller| caller != component[members[0]])
    }

    /// The room that the copies need, and what cutting a component would save for each of its members. No integer
    /// holds the number of paths.
    fn measure(&self) -> (f64, Vec<(f64, &[Procedure])>) {
        let (mut instances, mut copied) = (Vec::<f64>::new(), 0.0);
        for members in self.components.iter() {
            let copies: f64 = self.entries(members).map(|caller| instances[caller]).sum();
            let has_root = copies == 0.0 || members.iter().any(|&member| self.has_root[member]);
            instances.push(copies + f64::from(u8::from(has_root)));
            copied += copies * self.size(members);
        }
        // The size of the copies below one instance of each component.
        let (mut below, mut savings) = (vec![0.0; instances.len()], Vec::new());
        for members in self.components.iter().rev() {
            let number = self.cuts.component[members[0]];
            let size = self.size(members) + below[number];
            self.entries(members).for_each(|caller| below[caller] += size);
            if instances[number] > 1.0 {
                savings.push(((instances[number] - 1.0) * size / members.len() as f64, members));
            }
        }
        (copied, savings)
    }

    fn size(&self, members: &[Procedure]) -> f64 {
        members.iter().map(|&member| self.sizes[member]).sum::<usize>() as f64
    }
}
