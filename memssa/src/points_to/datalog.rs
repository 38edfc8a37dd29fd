//! `datalog-aa`: Andersen's analysis as rules. It is the specification that [`andersen`](super::andersen) is tested
//! against, with none of that solver's shortcuts.

use std::cell::Cell;

use ascent::ascent_run;
use cranelift_entity::SecondaryMap;
use memopt_ir::Type;

use super::constraints::{Constraint, Constraints, Extent, Node, Object, Shift, Signature, Target};
use super::solution::{OutOfBudget, Solution, TargetSet};

/// A parameter's position, or `None` for the result.
pub(crate) type Slot = Option<usize>;

/// The constraints as relations. A call is named by its place in the list, and a direct call is just its copies.
#[derive(Default)]
pub(crate) struct Relations {
    pub(crate) address_of: Vec<(Node, Object)>,
    pub(crate) copy: Vec<(Node, Node, Shift)>,
    pub(crate) load: Vec<(Node, Node, Extent)>,
    pub(crate) store: Vec<(Node, Extent, Node)>,
    pub(crate) call: Vec<(usize, Node, Type)>,
    pub(crate) actual: Vec<(usize, Slot, Node)>,
    pub(crate) formal: Vec<(Object, Slot, Node)>,
}

fn slots(signature: &Signature) -> impl Iterator<Item = (Slot, Node)> {
    let params = signature.params.iter().enumerate().filter_map(|(position, &param)| Some((Some(position), param?)));
    params.chain(signature.result.map(|result| (None, result)))
}

impl Relations {
    pub(crate) fn new(constraints: &Constraints) -> Self {
        let mut all = Self::default();
        for (place, constraint) in constraints.list.iter().enumerate() {
            match *constraint {
                Constraint::AddressOf { to, object } => all.address_of.push((to, object)),
                Constraint::Copy { to, from, shift } => all.copy.push((to, from, shift)),
                Constraint::Load { to, pointer, extent } => all.load.push((to, pointer, extent)),
                Constraint::Store { pointer, extent, from } => all.store.push((pointer, extent, from)),
                Constraint::Call { callee, ref signature } => {
                    all.call.push((place, callee, signature.ty));
                    all.actual.extend(slots(signature).map(|(slot, node)| (place, slot, node)));
                }
                Constraint::DirectCall { function, ref signature } => {
                    let bindings = signature.bindings(constraints.objects.signature(function));
                    all.copy.extend(bindings.map(|(to, from)| (to, from, Shift::NONE)));
                }
                Constraint::Watch { .. } => {}
            }
        }
        for (object, data) in &constraints.objects.data {
            all.formal.extend(data.signature.iter().flat_map(slots).map(|(slot, node)| (object, slot, node)));
        }
        all
    }
}

/// Evaluates the rules. A step is one firing of a rule that can fire more than once for each constraint.
#[allow(clippy::all, reason = "the lints are about the code that the macro writes")]
pub(crate) fn solve(constraints: &Constraints, budget: u64) -> Result<Solution, OutOfBudget> {
    const OUTSIDE: Node = Node::OUTSIDE;
    let (objects, input, steps) = (&constraints.objects, Relations::new(constraints), Cell::new(0));
    let step = || steps.replace(steps.get() + 1) < budget;
    let has_type =
        |object: Object, ty: Type| objects.data[object].signature.as_ref().is_some_and(|callee| callee.ty == ty);

    let result = ascent_run! {
        relation address_of(Node, Object) = input.address_of;
        relation copy(Node, Node, Shift) = input.copy;
        relation load(Node, Node, Extent) = input.load;
        relation store(Node, Extent, Node) = input.store;
        relation call(usize, Node, Type) = input.call;
        relation actual(usize, Slot, Node) = input.actual;
        relation formal(Object, Slot, Node) = input.formal;

        relation points_to(Node, Target);
        relation escaped(Object);
        relation enters(usize, Object);
        relation enters_outside(usize);
        relation called_by_outside(Object);

        // Addresses flow along copies. What comes from the outside is one target, which stands for all that it has.
        points_to(to, objects.start(*object)) <-- address_of(to, object);
        points_to(to, Target::OUTSIDE) <-- copy(to, from, _), if *from == OUTSIDE;
        points_to(to, objects.shifted(*target, *shift)) <--
            copy(to, from, shift), points_to(from, target), if *from != OUTSIDE && step();

        // A load or store is a copy from or to each cell that its pointer leads to.
        copy(to, cell, Shift::NONE) <--
            load(to, pointer, extent), points_to(pointer, target), for cell in objects.cells(*target, *extent), if step();
        copy(cell, from, Shift::NONE) <--
            store(pointer, extent, from), points_to(pointer, target), for cell in objects.cells(*target, *extent), if step();

        // A call enters the functions of its own type. Any other callee is as good as outside.
        enters(site, object) <--
            call(site, callee, ty), points_to(callee, target), let object = objects.owner(*target), if has_type(object, *ty) && step();
        enters_outside(site), called_by_outside(object) <--
            call(site, callee, ty), points_to(callee, target), let object = objects.owner(*target), if !has_type(object, *ty) && step();
        copy(param, arg, Shift::NONE) <-- enters(site, callee), actual(site, slot, arg), formal(callee, slot, param), if slot.is_some();
        copy(to, from, Shift::NONE) <-- enters(site, callee), actual(site, slot, to), formal(callee, slot, from), if slot.is_none();

        // The outside reads and writes all that reaches it, and calls it too.
        escaped(objects.owner(*target)) <-- points_to(node, target), if *node == OUTSIDE;
        copy(cell, OUTSIDE, Shift::NONE), copy(OUTSIDE, cell, Shift::NONE) <-- escaped(object), for cell in objects.all_cells(*object);
        called_by_outside(object) <-- escaped(object);
        copy(OUTSIDE, arg, Shift::NONE) <-- enters_outside(site), actual(site, slot, arg), if slot.is_some();
        copy(to, OUTSIDE, Shift::NONE) <-- enters_outside(site), actual(site, slot, to), if slot.is_none();
        copy(param, OUTSIDE, Shift::NONE) <-- called_by_outside(callee), formal(callee, slot, param), if slot.is_some();
        copy(OUTSIDE, from, Shift::NONE) <-- called_by_outside(callee), formal(callee, slot, from), if slot.is_none();
    };
    if steps.get() > budget {
        return Err(OutOfBudget);
    }

    let escaped = result.escaped.iter().filter(|&&(object,)| object != Object::OUTSIDE);
    let mut solution = Solution::new(objects, escaped.flat_map(|&(object,)| objects.targets(object)).collect());
    let mut sets = SecondaryMap::<Node, TargetSet>::new();
    result.points_to.iter().for_each(|&(node, target)| sets[node].insert(target));
    for (node, targets) in sets.iter() {
        let set = solution.intern(objects, targets);
        solution.assign(node, set);
    }
    Ok(solution)
}
