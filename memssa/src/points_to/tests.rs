//! The solvers against the rules, evaluated naively, on random constraints.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;
use memopt_ir::Type;
use proptest::prelude::*;
use proptest::sample::Index;

use super::andersen::Graph;
use super::constraints::{
    Constraint, Constraints, Extent, MAX_CELLS, MAX_CELLS_IF_SMALL, Node, Object, Offsets, Shift, Signature, Site,
    Size, Target,
};
use super::solution::Solution;
use super::{Propagation, Solver};

const VALUES: usize = 14;
/// The bytes of each object. The first three are functions, of two types.
const SIZES: [u64; 8] = [0, 0, 0, 8, 16, 24, 40, 200];

/// So many objects, each in a word of its own, make a set large enough to be shared and remembered by the solver.
const CROWD: usize = 10;

fn constraints() -> impl Strategy<Value = Constraints> {
    constraints_with_crowd(0)
}

/// Some of the constraints take the addresses of `crowd` further objects at once.
fn constraints_with_crowd(crowd: usize) -> impl Strategy<Value = Constraints> {
    let operand = || 0..VALUES;
    let row = (0..12, operand(), operand(), operand(), -2..3i8, 0..3i8);
    // With few values in use, cycles form often, and grow after they have been collapsed.
    (prop::collection::vec(row, 0..40), 3..=VALUES, 0..2usize).prop_map(move |(rows, in_use, first)| {
        let mut all = Constraints::new(8, MAX_CELLS);
        let values: Vec<Node> = [Node::OUTSIDE].into_iter().chain((1..VALUES).map(|_| all.add_node())).collect();
        let objects: Vec<Object> =
            SIZES.iter().map(|&bytes| all.add_object(Site::Outside, Size::Exactly(bytes))).collect();
        let far_apart = |_| [200, 200, 16].map(|bytes| all.add_object(Site::Outside, Size::Exactly(bytes)))[2];
        let crowd: Vec<Object> = (0..crowd).map(far_apart).collect();
        let signature = |kind: usize, param, result| Signature {
            ty: [Type::I8, Type::I8, Type::I16][kind % 3],
            params: vec![Some(param), None],
            result: Some(result),
        };
        for (kind, &function) in objects[..3].iter().enumerate() {
            all.objects.data[function].signature = Some(signature(kind, values[1 + kind], values[4 + kind]));
        }
        // Nearly everything escapes in a dense graph that includes the outside, so half of the graphs leave it out.
        let value = |nth: usize| values[(first + nth % in_use).min(VALUES - 1)];
        for (kind, a, b, c, offset, length) in rows {
            let (to, from, extent) =
                (value(a), value(b), Extent { first: offset, last: offset + length, step: 1 + c as u8 % 2 });
            match kind {
                0 if !crowd.is_empty() => {
                    all.list.extend(crowd[c % 3..].iter().map(|&object| Constraint::AddressOf { to, object }));
                }
                0..=2 => all.list.push(Constraint::AddressOf { to, object: objects[b % SIZES.len()] }),
                3 | 4 => all.copy(to, from, Shift::NONE),
                5 | 6 => all.copy(to, from, if c == 0 { Shift::Unknown } else { Shift::Cells(offset) }),
                7 | 8 => all.load(to, (from, extent)),
                9 | 10 => all.store((to, extent), from),
                _ if to == Node::OUTSIDE => {}
                _ => all.list.push(Constraint::Call {
                    callee: to,
                    signature: Box::new(signature(length as usize, from, value(c))),
                }),
            }
        }
        all
    })
}

/// Applies every rule until nothing changes. The outside's set lists all that has escaped.
fn evaluate(constraints: &Constraints) -> Vec<BTreeSet<Target>> {
    let objects = &constraints.objects;
    let mut sets = vec![BTreeSet::new(); constraints.node_count];
    loop {
        let before = sets.clone();
        let of = |node: Node| before[node.index()].iter().copied();
        let mut copies: Vec<(Node, Node, Shift)> = Vec::new();
        let mut copy = |to: Option<Node>, from: Option<Node>| {
            copies.extend(to.zip(from).map(|(to, from)| (to, from, Shift::NONE)))
        };
        let outside = Some(Node::OUTSIDE);
        let mut opened: Vec<Object> = of(Node::OUTSIDE).map(|target| objects.owner(target)).collect();
        for cell in opened.iter().flat_map(|&object| objects.all_cells(object)) {
            copy(Some(cell), outside);
            copy(outside, Some(cell));
        }
        let mut shifts = Vec::new();
        for constraint in &constraints.list {
            match *constraint {
                Constraint::AddressOf { to, object } => _ = sets[to.index()].insert(objects.start(object)),
                Constraint::Copy { to, from, shift } => shifts.push((to, from, shift)),
                Constraint::Load { to, pointer, extent } => {
                    of(pointer)
                        .flat_map(|target| objects.cells(target, extent))
                        .for_each(|cell| copy(Some(to), Some(cell)));
                }
                Constraint::Store { pointer, extent, from } => {
                    of(pointer)
                        .flat_map(|target| objects.cells(target, extent))
                        .for_each(|cell| copy(Some(cell), Some(from)));
                }
                Constraint::DirectCall { .. } | Constraint::Watch { .. } => unreachable!("none is generated"),
                Constraint::Call { callee, signature: ref call } => {
                    for object in of(callee).map(|target| objects.owner(target)) {
                        let function =
                            objects.data[object].signature.as_ref().filter(|function| function.ty == call.ty);
                        copy(function.map_or(outside, |function| function.params[0]), call.params[0]);
                        copy(call.result, function.map_or(outside, |function| function.result));
                        opened.extend(function.is_none().then_some(object));
                    }
                }
            }
        }
        for function in opened.iter().filter_map(|&object| objects.data[object].signature.as_ref()) {
            copy(function.params[0], outside);
            copy(outside, function.result);
        }
        for (to, from, shift) in copies.into_iter().chain(shifts) {
            sets[to.index()].extend(of(from).map(|target| objects.shifted(target, shift)));
        }
        if sets == before {
            return sets;
        }
    }
}

/// A set with every target that it implies spelled out.
fn expand(
    constraints: &Constraints,
    set: impl Iterator<Item = Target>,
    has_escaped: impl Fn(Object) -> bool,
) -> BTreeSet<Target> {
    let objects = &constraints.objects;
    let implied_whole = |ours: Target| match objects.owner(ours) {
        Object::OUTSIDE => objects.data.keys().filter(|&object| has_escaped(object)).collect(),
        object if ours == objects.anywhere(object) => vec![object],
        _ => Vec::new(),
    };
    set.flat_map(|ours| implied_whole(ours).into_iter().flat_map(|object| objects.targets(object)).chain([ours]))
        .collect()
}

fn solved(constraints: &Constraints, solution: &Solution, node: Node) -> BTreeSet<Target> {
    expand(constraints, solution.of(node).targets.iter(), |object| solution.has_escaped(&constraints.objects, object))
}

/// Solves the constraints in two parts, as the analyses with flow and context do.
fn solve_in_parts(constraints: &Constraints, cut: Index) -> Solution {
    let mut graph = Graph::new(constraints.node_count, u64::MAX);
    for end in [cut.index(constraints.list.len()), constraints.list.len()] {
        graph.resume(&constraints.objects, &constraints.list[..end]).unwrap();
    }
    graph.finish(&constraints.objects).unwrap()
}

fn check_against_rules(constraints: &Constraints, cut: Index) -> Result<(), TestCaseError> {
    let naive = evaluate(constraints);
    let has_escaped = |object| naive[0].iter().any(|&target| constraints.objects.owner(target) == object);
    let (whole, in_parts) =
        (Solver::Andersen.solve(constraints, Propagation::Wave, u64::MAX).0, solve_in_parts(constraints, cut));
    for node in constraints.nodes() {
        let expected = expand(constraints, naive[node.index()].iter().copied(), has_escaped);
        prop_assert_eq!(&solved(constraints, &whole, node), &expected, "{:?}", node);
        prop_assert_eq!(&solved(constraints, &in_parts, node), &expected, "in parts: {:?}", node);
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]

    #[test]
    fn andersen_equals_its_rules_on_large_sets(constraints in constraints_with_crowd(CROWD), cut: Index) {
        check_against_rules(&constraints, cut)?;
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn an_extent_holds_the_cell_of_each_byte(
        (size, max_cells) in (1..1500u64, prop::sample::select(vec![MAX_CELLS, MAX_CELLS_IF_SMALL])),
        (start, low, count) in (0..130usize, -1500..1500i128, 0..200i128),
        (stride, bytes) in (prop::sample::select(vec![1, 4, 8, 12, 16, 24, 40, 1016, 2048u64]), 1..17u64),
    ) {
        let mut all = Constraints::new(8, max_cells);
        let object = all.add_object(Site::Outside, Size::Exactly(size));
        let cells: Vec<Node> = all.objects.all_cells(object).collect();
        let targets: Vec<Target> = all.objects.targets(object).collect();
        let target = targets[start % targets.len()];
        let offsets = Offsets { low, high: low + count * i128::from(stride), stride };
        let found: Vec<Node> = all.objects.cells(target, all.extent(offsets, Some(bytes))).collect();
        let base = i128::from(all.objects.cell_number(target).unwrap_or(0) * 8);
        for first in (0..=count).map(|nth| base + low + nth * i128::from(stride)) {
            for byte in (first..first + i128::from(bytes)).filter(|byte| (0..size.into()).contains(byte)) {
                prop_assert!(found.contains(&cells[(byte as usize / 8).min(cells.len() - 1)]), "byte {}", byte);
            }
        }
    }

    #[test]
    fn andersen_equals_its_rules(constraints in constraints(), cut: Index) {
        check_against_rules(&constraints, cut)?;
    }

    #[test]
    fn datalog_and_each_propagation_equal_andersen(constraints in constraints()) {
        let solve = |solver: Solver, propagation| solver.solve(&constraints, propagation, u64::MAX).0;
        let waves = solve(Solver::Andersen, Propagation::Wave);
        let others = [Propagation::Deep, Propagation::Lazy, Propagation::Hybrid].map(|method| solve(Solver::Andersen, method));
        for (nth, other) in others.iter().chain([&solve(Solver::Datalog, Propagation::Wave)]).enumerate() {
            for node in constraints.nodes() {
                prop_assert_eq!(solved(&constraints, other, node), solved(&constraints, &waves, node), "{} {:?}", nth, node);
            }
        }
    }

    #[test]
    fn each_solver_is_within_the_next(constraints in constraints()) {
        let solutions = [Solver::Andersen, Solver::Das, Solver::Steensgaard].map(|solver| solver.solve(&constraints, Propagation::Wave, u64::MAX).0);
        for node in constraints.nodes() {
            let [andersen, das, steensgaard] = solutions.each_ref().map(|solution| solved(&constraints, solution, node));
            prop_assert!(andersen.is_subset(&das), "{:?}: {:?} is not within {:?}", node, andersen, das);
            prop_assert!(das.is_subset(&steensgaard), "{:?}: {:?} is not within {:?}", node, das, steensgaard);
        }
    }
}
