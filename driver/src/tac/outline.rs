//! What is known of a body before any of it is built: its leaders, and how it uses each name.
//!
//! A leader is the first statement, the target of a jump, or the statement after a jump or a return. Each starts a block.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Mistake;
use super::syntax::{Action, Body, Mention, Name};

/// The builder searches each block for each variable that crosses it. Past this many pairs, those variables go through
/// stack slots and `mem2reg`, whose cost does not grow with the product.
const SEARCH_LIMIT: usize = 1 << 20;

/// As each loop of a nest is sealed, the uses of a variable that it leaves alone move to the next loop's phi. Past this
/// many statements, each counted once for each loop around it, slots are used too.
const MOVE_LIMIT: usize = 1 << 24;

pub struct Outline<'s> {
    /// For each statement, and for the end of the body, whether a block starts there.
    pub leaders: Vec<Option<Leader<'s>>>,
    /// The statement that each label stands before.
    pub labels: FxHashMap<&'s str, usize>,
    /// In the order they first appear.
    pub names: IndexMap<&'s str, Usage<'s>, FxBuildHasher>,
}

#[derive(Clone, Copy, Default)]
pub struct Leader<'s> {
    pub label: Option<&'s str>,
    /// The last statement that jumps here.
    pub last_jump: Option<usize>,
}

pub struct Usage<'s> {
    pub first: Name<'s>,
    pub is_indexed: bool,
    /// Whether some block reads it without having assigned it.
    pub crosses_blocks: bool,
    /// The leader of the last block that assigns it.
    assigned_in: Option<usize>,
}

impl Usage<'_> {
    pub fn is_assigned(&self) -> bool {
        self.assigned_in.is_some()
    }
}

impl<'s> Outline<'s> {
    pub fn new(body: &Body<'s>) -> Result<Self, Mistake> {
        let mut labels = FxHashMap::default();
        for &(label, place) in &body.labels {
            if labels.insert(label.text, place).is_some() {
                return Err(Mistake::at(label.offset, format!("label '{}' is defined twice", label.text)));
            }
        }
        let mut leaders = vec![None; body.statements.len() + 1];
        for (place, statement) in body.statements.iter().enumerate() {
            if let Some(target) = statement.action.target() {
                let undefined = || Mistake::at(target.offset, format!("no line has the label '{}'", target.text));
                let &start = labels.get(target.text).ok_or_else(undefined)?;
                leaders[start] = Some(Leader { label: Some(target.text), last_jump: Some(place) });
            }
            if matches!(statement.action, Action::Goto(_) | Action::If { .. } | Action::Return(_)) {
                leaders[place + 1].get_or_insert_default();
            }
        }
        for &(label, place) in &body.labels {
            leaders[place].iter_mut().for_each(|leader| _ = leader.label.get_or_insert(label.text));
        }

        let (mut names, mut block) = (IndexMap::default(), 0);
        for (place, statement) in body.statements.iter().enumerate() {
            block = if leaders[place].is_some() { place } else { block };
            statement.action.for_each_name(|name, mention| {
                let unseen = Usage { first: name, is_indexed: false, crosses_blocks: false, assigned_in: None };
                let usage = names.entry(name.text).or_insert(unseen);
                usage.first = std::cmp::min_by_key(usage.first, name, |name| name.offset);
                match mention {
                    Mention::Read => usage.crosses_blocks |= usage.assigned_in != Some(block),
                    Mention::Indexed => usage.is_indexed = true,
                    Mention::Written => usage.assigned_in = Some(block),
                }
            });
        }
        names.sort_by_key(|_, usage| usage.first.offset);
        Ok(Self { leaders, labels, names })
    }

    /// Whether the variables that cross blocks would cost too much if left to the builder.
    pub fn needs_slots(&self) -> bool {
        let crossing = self.names.values().filter(|usage| usage.crosses_blocks).count();
        let loop_lengths = self
            .leaders
            .iter()
            .enumerate()
            .filter_map(|(place, leader)| leader.as_ref()?.last_jump?.checked_sub(place));
        crossing.saturating_mul(self.leaders.iter().flatten().count()) > SEARCH_LIMIT
            || loop_lengths.fold(0, usize::saturating_add) > MOVE_LIMIT
    }
}
