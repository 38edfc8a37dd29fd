//! Strongly connected components, by Tarjan's "Depth-first search and linear graph algorithms", with no recursion.

use cranelift_entity::{EntityRef, SecondaryMap};

const UNSEEN: u32 = 0;
const FINISHED: u32 = u32::MAX;

/// The components of the part of a graph that some roots reach. A search costs what it reaches, not the whole graph.
pub struct Components<N: EntityRef> {
    /// The least place on the stack, from 1, that a node is known to reach.
    lowest: SecondaryMap<N, u32>,
    members: Vec<N>,
    ends: Vec<usize>,
}

impl<N: EntityRef> Default for Components<N> {
    fn default() -> Self {
        Self { lowest: SecondaryMap::new(), members: Vec::new(), ends: vec![0] }
    }
}

impl<N: EntityRef> Components<N> {
    /// Searches from `roots`. `successor(node, n)` is the target of the `n`th edge of `node`, if it has so many.
    pub fn search(&mut self, roots: impl IntoIterator<Item = N>, mut successor: impl FnMut(N, usize) -> Option<N>) {
        self.members.drain(..).for_each(|node| self.lowest[node] = UNSEEN);
        self.ends.truncate(1);
        let mut stack = Vec::new();
        // Each node being searched, with its place on the stack and its next edge.
        let mut path: Vec<(N, u32, usize)> = Vec::new();
        for root in roots {
            let mut entering = Some(root).filter(|&root| self.lowest[root] == UNSEEN);
            loop {
                if let Some(node) = entering.take() {
                    stack.push(node);
                    self.lowest[node] = stack.len() as u32;
                    path.push((node, stack.len() as u32, 0));
                }
                let Some((node, place, edge)) = path.last_mut() else { break };
                match successor(*node, *edge) {
                    Some(next) if self.lowest[next] == UNSEEN => entering = Some(next),
                    Some(next) => {
                        self.lowest[*node] = self.lowest[*node].min(self.lowest[next]);
                        *edge += 1;
                    }
                    None => {
                        if self.lowest[*node] == *place {
                            let component = stack.drain(*place as usize - 1..).rev();
                            self.members.extend(component.inspect(|&member| self.lowest[member] = FINISHED));
                            self.ends.push(self.members.len());
                        }
                        path.pop();
                    }
                }
            }
        }
    }

    /// The components of the last search, each after those that it reaches.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[N]> {
        self.ends.windows(2).map(|bounds| &self.members[bounds[0]..bounds[1]])
    }
}
