//! The locations of inlined code: each gains the call as the last link of its `inlinedAt` chain.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::MAX_CHAIN;
use crate::core::metadata::Node;
use crate::{Context, DebugRecord, Md, NodeKind};

/// The place of `inlinedAt` among a location's fields.
const INLINED_AT: usize = 3;

/// Translates the locations of one inlined copy of a function.
#[doc(hidden)]
pub struct InlinedLocations {
    /// The call. It is `distinct`, which is what tells two copies on one line apart.
    call: Md,
    translated: FxHashMap<Md, Md>,
}

fn copy(ctx: &Context, location: Md, distinct: bool, inlined_at: Option<Md>) -> Md {
    let node = ctx.md_node(location).expect("a location is a node");
    let mut words: SmallVec<[u32; 8]> = (0..NodeKind::Location.fields().len()).map(|place| node.word(place)).collect();
    words[INLINED_AT] = Md::to_word(inlined_at);
    ctx.intern_node(Node::new(NodeKind::Location, distinct, &words))
}

fn inlined_at(ctx: &Context, location: Md) -> Option<Md> {
    Md::from_word(ctx.md_node(location)?.word(INLINED_AT))
}

impl InlinedLocations {
    /// The translation for a copy that replaces the call at `call`.
    pub fn new(ctx: &Context, call: Md) -> Self {
        Self { call: copy(ctx, call, true, inlined_at(ctx, call)), translated: FxHashMap::default() }
    }

    /// What stands for the callee's `location` in the caller.
    pub fn translate(&mut self, ctx: &Context, location: Md) -> Md {
        let (mut chain, mut outer) = (SmallVec::<[Md; 8]>::new(), self.call);
        for frame in std::iter::successors(Some(location), |&frame| inlined_at(ctx, frame)).take(MAX_CHAIN) {
            if let Some(&known) = self.translated.get(&frame) {
                outer = known;
                break;
            }
            chain.push(frame);
        }
        for frame in chain.into_iter().rev() {
            outer = copy(ctx, frame, ctx.md_is_distinct(frame), Some(outer));
            self.translated.insert(frame, outer);
        }
        outer
    }

    /// Translates the location of a record.
    pub fn translate_record(&mut self, ctx: &Context, record: &mut DebugRecord) {
        let (DebugRecord::Value { at, .. }
        | DebugRecord::Declare { at, .. }
        | DebugRecord::DeclareValue { at, .. }
        | DebugRecord::Assign { at, .. }
        | DebugRecord::Label { at, .. }) = record;
        *at = self.translate(ctx, *at);
    }
}
