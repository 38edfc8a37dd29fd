//! The two cheaper solvers, which merge sets where Andersen's would link them, and which ignore fields.
//!
//! A *class* is a set of objects. Each node points to one class, and all the objects of a class hold pointers to one
//! other, its *content*. Steensgaard ("Points-to analysis in almost linear time") merges the classes of the two sides
//! of every assignment. Das ("Unification-based pointer analysis with directional assignments") merges only their
//! contents, and lets the one class flow into the other.
//!
//! What is left is a graph with no loads, stores or calls, which the inclusion-based solver finishes.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use memopt_ir::Type;
use memopt_ir::UnionFind;

use super::andersen;
use super::constraints::{Constraint, Constraints, Node, Shift, Signature};
use super::solution::{OutOfBudget, Solution};

/// What an assignment does to the classes of its two sides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Assignment {
    Merges,
    Flows,
}

/// The class that a node points to has the node's index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class(u32);
entity_impl!(Class);

const OUTSIDE: Class = Class(0);

#[derive(Default)]
struct ClassData {
    content: Option<Class>,
    /// If this is the content of a class that is called: the type, and the classes of the parameters and the result.
    callable: Option<Box<(Type, Vec<Option<Class>>)>>,
}

struct Unifier {
    roots: UnionFind<Class>,
    classes: PrimaryMap<Class, ClassData>,
    assignment: Assignment,
    flows: Vec<(Class, Class)>,
    pending: Vec<(Class, Class)>,
}

fn class_of(node: Node) -> Class {
    Class::new(node.index())
}

pub(crate) fn solve(constraints: &Constraints, assignment: Assignment, budget: u64) -> Result<Solution, OutOfBudget> {
    let objects = &constraints.objects;
    let classes = constraints.nodes().map(|_| ClassData::default()).collect();
    let mut unifier =
        Unifier { roots: UnionFind::default(), classes, assignment, flows: Vec::new(), pending: Vec::new() };
    unifier.classes[OUTSIDE].content = Some(OUTSIDE);
    let homes: Vec<Class> = objects.data.keys().map(|_| unifier.classes.push(ClassData::default())).collect();
    for (object, data) in &objects.data {
        let content = unifier.content(homes[object.index()]);
        objects.all_cells(object).for_each(|cell| unifier.merge(content, class_of(cell)));
        // No call has the type `void`, so calling data counts as calling the outside.
        let data_signature = Signature { ty: Type::VOID, params: Vec::new(), result: None };
        unifier.add_signature(content, data.signature.as_ref().unwrap_or(&data_signature));
    }
    for constraint in &constraints.list {
        match *constraint {
            Constraint::AddressOf { to, object } => unifier.assign(class_of(to), homes[object.index()]),
            Constraint::Copy { to, from, .. } => unifier.assign(class_of(to), class_of(from)),
            Constraint::Load { to, pointer, .. } => {
                let content = unifier.content(class_of(pointer));
                unifier.assign(class_of(to), content);
            }
            Constraint::Store { pointer, from, .. } => {
                let content = unifier.content(class_of(pointer));
                unifier.assign(content, class_of(from));
            }
            Constraint::Call { callee, ref signature } => unifier.call(class_of(callee), signature),
            Constraint::DirectCall { function, ref signature } => {
                let bindings = signature.bindings(objects.signature(function));
                bindings.for_each(|(to, from)| unifier.assign(class_of(to), class_of(from)));
            }
            Constraint::Watch { .. } => {}
        }
    }

    // The classes become nodes, numbered after the real ones so that the cells of an escaping object stay apart.
    let flows = std::mem::take(&mut unifier.flows);
    let mut node_of = |class| match unifier.roots.find(class) {
        OUTSIDE => Node::OUTSIDE,
        root => Node::new(constraints.node_count + root.index()),
    };
    let mut graph: Vec<Constraint> = objects
        .data
        .keys()
        .map(|object| Constraint::AddressOf { to: node_of(homes[object.index()]), object })
        .collect();
    graph.push(constraints.list[0].clone());
    graph.extend(flows.iter().map(|&(to, from)| Constraint::Copy {
        to: node_of(to),
        from: node_of(from),
        shift: Shift::NONE,
    }));
    let mut solution = andersen::solve(constraints, &graph, andersen::Propagation::Wave, budget)?;
    for node in constraints.nodes() {
        solution.assign(node, solution.set_of(node_of(class_of(node))));
    }
    solution.forget_fields(objects);
    Ok(solution)
}

impl Unifier {
    fn content(&mut self, class: Class) -> Class {
        let class = self.roots.find(class);
        let content = self.classes[class].content.unwrap_or_else(|| self.classes.push(ClassData::default()));
        *self.classes[class].content.insert(content)
    }

    fn assign(&mut self, to: Class, from: Class) {
        if self.assignment == Assignment::Merges {
            return self.merge(to, from);
        }
        self.flows.push((to, from));
        let contents = (self.content(to), self.content(from));
        self.merge(contents.0, contents.1);
    }

    fn call(&mut self, callee: Class, call: &Signature) {
        let mut slot = |_| Node::new(self.classes.push(ClassData::default()).index());
        let params = call.params.iter().map(|arg| arg.map(&mut slot)).collect();
        let slots = Signature { ty: call.ty, params, result: call.result.map(&mut slot) };
        let passed = slots.params.iter().copied().zip(call.params.iter().copied()).chain([(call.result, slots.result)]);
        for (to, from) in passed.filter_map(|(to, from)| to.zip(from)) {
            self.assign(class_of(to), class_of(from));
        }
        let content = self.content(callee);
        self.add_signature(content, &slots);
    }

    fn add_signature(&mut self, content: Class, signature: &Signature) {
        let slots = signature.params.iter().chain([&signature.result]).map(|slot| slot.map(class_of)).collect();
        let holder =
            self.classes.push(ClassData { callable: Some(Box::new((signature.ty, slots))), ..ClassData::default() });
        self.merge(content, holder);
    }

    fn merge(&mut self, first: Class, second: Class) {
        self.pending.push((first, second));
        while let Some((first, second)) = self.pending.pop() {
            let (first, second) = (self.roots.find(first), self.roots.find(second));
            // The outside has the lowest index, and so stays the root of its class.
            let (kept, gone) = (first.min(second), first.max(second));
            if kept == gone {
                continue;
            }
            self.roots.join(kept, gone);
            let gone = std::mem::take(&mut self.classes[gone]);
            let data = &mut self.classes[kept];
            self.pending.extend(data.content.zip(gone.content));
            data.content = data.content.or(gone.content);
            let Some(theirs) = gone.callable else { continue };
            match &data.callable {
                None if kept != OUTSIDE => data.callable = Some(theirs),
                Some(ours) if ours.0 == theirs.0 => {
                    self.pending.extend(ours.1.iter().zip(&theirs.1).filter_map(|(ours, theirs)| ours.zip(*theirs)));
                }
                _ => self.pending.extend(theirs.1.into_iter().flatten().chain([kept]).map(|class| (OUTSIDE, class))),
            }
        }
    }
}
