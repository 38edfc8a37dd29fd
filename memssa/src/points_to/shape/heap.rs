//! An abstract heap, and what loads and stores do to it.
//!
//! A node is one block that some variable points to, or a *summary* of any number of blocks. A field lists what it may
//! hold, so an edge is certain if it is the only one, possible if it is listed, and otherwise absent: the three values.
//!
//! Invariants: no memory other than these nodes holds a pointer to one of them. A block of a node that is not
//! `is_shared` is held by at most one field.

use std::collections::{BTreeMap, BTreeSet};

use memopt_ir::Value;

/// A value of the function that is this many calls below the one that the analysis started in.
pub(super) type Variable = (usize, Value);

/// What a variable or a field holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) enum Link {
    /// Nothing that may be accessed.
    Null,
    /// Anything but a node.
    Unknown,
    Node(usize),
}

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub(super) struct Node {
    pub(super) variables: BTreeSet<Variable>,
    /// The variables that may have pointed to it at any time in the calls that are running.
    pub(super) history: BTreeSet<Variable>,
    is_summary: bool,
    is_shared: bool,
    /// By cell. One that is missing holds null.
    fields: BTreeMap<i64, BTreeSet<Link>>,
}

impl Node {
    fn links(&self) -> impl Iterator<Item = Link> + '_ {
        self.fields.values().flatten().copied()
    }

    fn join(&mut self, other: &Self) {
        self.history.extend(&other.history);
        for (cell, links) in &mut self.fields {
            links.extend((!other.fields.contains_key(cell)).then_some(Link::Null));
        }
        for (&cell, links) in &other.fields {
            self.fields.entry(cell).or_insert_with(|| [Link::Null].into()).extend(links);
        }
    }
}

/// What tells the nodes of a heap apart: the variables that point to one or else those that reach it, and its sharing.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct Name {
    is_summary: bool,
    variables: BTreeSet<Variable>,
    is_shared: bool,
}

/// What can be reached from a pointer, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// Nothing: the pointer is always null.
    Null,
    /// A list or a tree, with no cycle and no block that two fields point to.
    Acyclic,
    /// As that, but the fields may lead back to the first block, as in a ring.
    MaybeCyclic,
    /// Two fields may point to one block.
    MaybeShared,
    /// The pointer may lead to memory that the analysis does not follow.
    Unknown,
}

#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub(super) struct Heap {
    pub(super) nodes: Vec<Node>,
    /// A variable that is neither here nor at a node is null.
    unknown: BTreeSet<Variable>,
}

impl Heap {
    /// What an operation on the whole heap costs.
    pub(super) fn size(&self) -> usize {
        let of_node = |node: &Node| 1 + node.history.len() + node.links().count();
        1 + self.unknown.len() + self.nodes.iter().map(of_node).sum::<usize>()
    }

    pub(super) fn value_of(&self, variable: Variable) -> Link {
        match self.nodes.iter().position(|node| node.variables.contains(&variable)) {
            Some(node) => Link::Node(node),
            None if self.unknown.contains(&variable) => Link::Unknown,
            None => Link::Null,
        }
    }

    pub(super) fn retain_variables(&mut self, keep: impl Fn(&Variable) -> bool) {
        self.unknown.retain(&keep);
        self.nodes.iter_mut().for_each(|node| node.variables.retain(&keep));
    }

    pub(super) fn assign(&mut self, variable: Variable, link: Link) {
        self.retain_variables(|&other| other != variable);
        match link {
            Link::Null => {}
            Link::Unknown => _ = self.unknown.insert(variable),
            Link::Node(node) => {
                self.nodes[node].variables.insert(variable);
                self.nodes[node].history.insert(variable);
            }
        }
    }

    pub(super) fn allocate(&mut self) -> Link {
        self.nodes.push(Node::default());
        Link::Node(self.nodes.len() - 1)
    }

    pub(super) fn field(&self, node: usize, cell: i64) -> BTreeSet<Link> {
        self.nodes[node].fields.get(&cell).cloned().unwrap_or_else(|| [Link::Null].into())
    }

    /// The case in which a field holds `link`, and the block that it then points to. A block is *materialized* out of
    /// a summary, so that a variable can point to it and a store can replace its fields.
    pub(super) fn focus(&self, node: usize, cell: i64, link: Link) -> (Self, Link) {
        let mut heap = self.clone();
        let focused = match link {
            Link::Node(summary) if heap.nodes[summary].is_summary => {
                let (block, is_shared) = (Link::Node(heap.nodes.len()), heap.nodes[summary].is_shared);
                heap.nodes.push(Node { is_summary: false, ..heap.nodes[summary].clone() });
                for links in heap.all_fields().filter(|links| is_shared && links.contains(&link)) {
                    links.insert(block);
                }
                block
            }
            // This field is the one that holds it.
            Link::Node(block) if !heap.nodes[block].is_shared => {
                heap.all_fields().for_each(|links| _ = links.remove(&link));
                link
            }
            _ => link,
        };
        heap.nodes[node].fields.insert(cell, [focused].into());
        (heap, focused)
    }

    fn all_fields(&mut self) -> impl Iterator<Item = &mut BTreeSet<Link>> {
        self.nodes.iter_mut().flat_map(|node| node.fields.values_mut())
    }

    pub(super) fn store(&mut self, node: usize, cell: i64, link: Link) {
        self.nodes[node].fields.remove(&cell);
        if let Link::Node(block) = link {
            let is_held = self.nodes.iter().flat_map(Node::links).any(|other| other == link);
            self.nodes[block].is_shared = is_held;
        }
        self.nodes[node].fields.extend((link != Link::Null).then(|| (cell, [link].into())));
    }

    /// The nodes that `links` may lead to.
    fn reach(&self, links: impl IntoIterator<Item = Link>) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(links));
        while let Some(link) = pending.pop() {
            if let Link::Node(node) = link
                && reached.insert(node)
            {
                pending.extend(self.nodes[node].links());
            }
        }
        reached
    }

    /// Stops following all that `links` lead to, since a pointer to it goes where the analysis cannot see.
    pub(super) fn give_up(&mut self, links: impl IntoIterator<Item = Link>) {
        for node in self.reach(links) {
            self.unknown.extend(std::mem::take(&mut self.nodes[node]).variables);
            for links in self.all_fields() {
                if links.remove(&Link::Node(node)) {
                    links.insert(Link::Unknown);
                }
            }
        }
    }

    pub(super) fn shape(&self, link: Link) -> Shape {
        let Link::Node(first) = link else { return if link == Link::Null { Shape::Null } else { Shape::Unknown } };
        let below = self.reach(self.nodes[first].links());
        // A cycle that does not pass through the first block is entered at a shared one.
        if below.iter().any(|&node| self.nodes[node].is_shared) {
            Shape::MaybeShared
        } else if below.contains(&first) {
            Shape::MaybeCyclic
        } else {
            Shape::Acyclic
        }
    }

    /// Canonical abstraction: drops the nodes that no variable reaches, and merges those of one name. That leaves
    /// finitely many heaps, so every loop comes to a fixed point.
    pub(super) fn abstracted(mut self) -> (Vec<Name>, Self) {
        let mut reachers = vec![BTreeSet::new(); self.nodes.len()];
        for (start, node) in self.nodes.iter().enumerate().filter(|(_, node)| !node.variables.is_empty()) {
            self.reach([Link::Node(start)]).into_iter().for_each(|reached| reachers[reached].extend(&node.variables));
        }
        let mut holders = vec![0; self.nodes.len()];
        for (node, _) in self.nodes.iter().zip(&reachers).filter(|(_, reachers)| !reachers.is_empty()) {
            for link in node.links() {
                if let Link::Node(held) = link {
                    holders[held] += if node.is_summary { 2 } else { 1 };
                }
            }
        }
        let mut classes = BTreeMap::<Name, Vec<usize>>::new();
        for (place, reachers) in reachers.into_iter().enumerate().filter(|(_, reachers)| !reachers.is_empty()) {
            let node = &mut self.nodes[place];
            node.is_shared &= holders[place] > 1;
            node.is_summary = node.variables.is_empty();
            let variables = if node.is_summary { reachers } else { node.variables.clone() };
            classes
                .entry(Name { is_summary: node.is_summary, variables, is_shared: node.is_shared })
                .or_default()
                .push(place);
        }
        let mut places = vec![0; self.nodes.len()];
        classes
            .values()
            .enumerate()
            .for_each(|(class, members)| members.iter().for_each(|&member| places[member] = class));
        let rename = |link: &Link| if let Link::Node(node) = *link { Link::Node(places[node]) } else { *link };
        self.all_fields().for_each(|links| *links = links.iter().map(rename).collect());
        let merge = |members: &Vec<usize>| {
            let mut merged = self.nodes[members[0]].clone();
            members[1..].iter().for_each(|&member| merged.join(&self.nodes[member]));
            merged
        };
        let nodes = classes.values().map(merge).collect();
        (classes.into_keys().collect(), Self { nodes, unknown: self.unknown })
    }

    /// Adds the cases of `other`, whose nodes have the same names. Returns whether that changed anything.
    pub(super) fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        self.unknown.extend(&other.unknown);
        self.nodes.iter_mut().zip(&other.nodes).for_each(|(ours, theirs)| ours.join(theirs));
        *self != before
    }
}
