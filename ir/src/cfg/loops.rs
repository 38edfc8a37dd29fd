//! Natural loops, irreducible cycles, and an order of the blocks in which each of them is an interval.
//!
//! In that order a block follows its dominators, and the only edges that lead backwards are a loop's back edges and
//! edges within an irreducible region. So "is this block in that loop?" is a comparison, and "what can run between
//! these two blocks?" is a range, however deep the nest.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};

use super::{Cfg, DomTree};
use crate::Block;
use crate::support::interner::entity;

entity!(
    /// A natural loop: a header, and the blocks on the cycles through it that it dominates.
    Loop,
    "loop"
);

struct LoopData {
    header: Block,
    parent: PackedOption<Loop>,
    outermost: Loop,
    depth: u32,
    span: Range<u32>,
}

#[derive(Clone, Copy, Default)]
struct BlockInfo {
    innermost: PackedOption<Loop>,
    position: u32,
    /// One more than the index of its irreducible region, or 0.
    region: u32,
}

/// The cycles of a function.
pub struct Loops {
    /// Each loop comes after those that it contains.
    loops: PrimaryMap<Loop, LoopData>,
    blocks: Vec<BlockInfo>,
    order: Vec<Block>,
    irreducible: Vec<Range<u32>>,
}

impl Loops {
    /// The blocks of the loop that branch back to its header.
    pub fn latches<'a>(&'a self, cfg: &'a Cfg, of: Loop) -> impl Iterator<Item = Block> + 'a {
        cfg.predecessors(self.header(of)).iter().copied().filter(move |&from| self.contains(of, from))
    }

    pub(super) fn new(cfg: &Cfg, dom: &DomTree) -> Self {
        let blocks = vec![BlockInfo::default(); cfg.block_capacity()];
        let mut this = Self { loops: PrimaryMap::new(), blocks, order: Vec::new(), irreducible: Vec::new() };
        this.find_loops(cfg, dom);
        this.lay_out(cfg);
        this.find_irreducible_regions(cfg, dom);
        this
    }

    /// Walks back from each header's back edges, inner headers first. A loop already found is crossed in one step.
    fn find_loops(&mut self, cfg: &Cfg, dom: &DomTree) {
        let mut stack: Vec<Block> = Vec::new();
        for &header in cfg.reverse_postorder().iter().rev() {
            stack.extend(cfg.predecessors(header).iter().filter(|&&source| dom.dominates(header, source)));
            if stack.is_empty() {
                continue;
            }
            let new = self.loops.next_key();
            self.loops.push(LoopData { header, parent: None.into(), outermost: new, depth: 1, span: 0..1 });
            self.blocks[header.index()].innermost = new.into();
            while let Some(block) = stack.pop() {
                let (entry, size) = match self.innermost(block).map(|inner| self.find_outermost(inner)) {
                    Some(known) if known == new => continue,
                    Some(inner) => {
                        let data = &mut self.loops[inner];
                        (data.parent, data.outermost) = (new.into(), new);
                        (data.header, data.span.end)
                    }
                    None => {
                        self.blocks[block.index()].innermost = new.into();
                        (block, 1)
                    }
                };
                self.loops[new].span.end += size;
                stack.extend(cfg.predecessors(entry));
            }
        }
    }

    /// The outermost loop found so far around `inner`, halving the path to it.
    fn find_outermost(&mut self, mut inner: Loop) -> Loop {
        while self.loops[inner].outermost != inner {
            let skip = self.loops[self.loops[inner].outermost].outermost;
            self.loops[inner].outermost = skip;
            inner = skip;
        }
        inner
    }

    /// Orders the blocks in reverse postorder, except that a loop's blocks all follow its header at once.
    fn lay_out(&mut self, cfg: &Cfg) {
        self.order = cfg.reverse_postorder().to_vec();
        let mut next_free = vec![0; self.loops.len() + 1];
        let mut claim = |owner: Option<Loop>, size: u32, starts: Option<Loop>| {
            let next = &mut next_free[owner.map_or(0, |owner| owner.index() + 1)];
            let position = std::mem::replace(next, *next + size);
            if let Some(started) = starts {
                next_free[started.index() + 1] = position + 1;
            }
            position
        };
        for &block in cfg.reverse_postorder() {
            let position = match self.headed_by(block) {
                None => claim(self.innermost(block), 1, None),
                Some(own) => {
                    let (parent, size) = (self.parent(own), self.loops[own].span.end);
                    let position = claim(parent, size, Some(own));
                    let (depth, outermost) = parent.map_or((0, own), |up| (self.depth(up), self.outermost(up)));
                    let data = &mut self.loops[own];
                    (data.span, data.depth, data.outermost) = (position..position + size, depth + 1, outermost);
                    position
                }
            };
            self.blocks[block.index()].position = position;
            self.order[position as usize] = block;
        }
    }

    /// Merges the intervals under the backward edges that are no loop's back edge.
    fn find_irreducible_regions(&mut self, cfg: &Cfg, dom: &DomTree) {
        for start in 0..self.order.len() as u32 {
            let target = self.order[start as usize];
            for &source in cfg.predecessors(target) {
                if self.position(source) < start || dom.dominates(target, source) {
                    continue;
                }
                let left = self.nest(source).take_while(|&around| !self.contains(around, target)).last();
                let end = left.map_or(self.position(source) + 1, |left| self.span(left).end);
                match self.irreducible.last_mut() {
                    Some(region) if start < region.end => region.end = region.end.max(end),
                    _ => self.irreducible.push(start..end),
                }
            }
        }
        for (index, region) in self.irreducible.iter().enumerate() {
            for block in &self.order[region.start as usize..region.end as usize] {
                self.blocks[block.index()].region = index as u32 + 1;
            }
        }
    }

    /// All loops, each after those that it contains.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// Whether the function has any cycle.
    #[doc(hidden)]
    pub fn has_cycles(&self) -> bool {
        !self.loops.is_empty() || !self.irreducible.is_empty()
    }

    /// The reachable blocks in the order that the module comment describes.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The place of a reachable block in [`Loops::order`].
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.blocks[block.index()].position
    }

    /// The smallest loop that contains `block`.
    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.blocks[block.index()].innermost.expand()
    }

    /// The loops that contain `block`, from the inside out.
    pub fn nest(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost(block), |&inner| self.parent(inner))
    }

    /// The loop whose header is `block`.
    #[inline]
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&own| self.header(own) == block)
    }

    /// The block through which a loop is entered.
    #[inline]
    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    /// The loop directly around a loop.
    #[inline]
    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent.expand()
    }

    /// The largest loop around a loop, or the loop itself.
    pub fn outermost(&self, of: Loop) -> Loop {
        self.loops[of].outermost
    }

    /// 1 for an outermost loop, and one more for each loop around it.
    #[inline]
    pub fn depth(&self, of: Loop) -> u32 {
        self.loops[of].depth
    }

    /// How many loops contain `block`.
    #[inline]
    pub fn block_depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |inner| self.depth(inner))
    }

    /// The positions of a loop's blocks.
    #[inline]
    pub fn span(&self, of: Loop) -> Range<u32> {
        self.loops[of].span.clone()
    }

    /// A loop's blocks, those of inner loops included, the header first.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        let span = self.span(of);
        &self.order[span.start as usize..span.end as usize]
    }

    /// Whether `block` is in `outer` or in a loop inside it.
    #[inline]
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        // An unreachable block has position 0, like the entry, which is in no loop.
        self.loops[outer].span.contains(&self.position(block))
    }

    /// The only block outside a loop that leads to its header, if it leads nowhere else.
    pub fn preheader(&self, cfg: &Cfg, of: Loop) -> Option<Block> {
        let mut outside = cfg.predecessors(self.header(of)).iter().filter(|&&source| !self.contains(of, source));
        outside.next().copied().filter(|&only| outside.next().is_none() && cfg.successors(only).len() == 1)
    }

    /// The positions of an interval around `block` that holds every cycle with several entries through it.
    #[inline]
    pub fn irreducible_region(&self, block: Block) -> Option<Range<u32>> {
        let index = self.blocks[block.index()].region.checked_sub(1)?;
        Some(self.irreducible[index as usize].clone())
    }

    /// Whether `block` may run more than once in one call of the function.
    #[inline]
    pub fn may_repeat(&self, block: Block) -> bool {
        let info = self.blocks[block.index()];
        info.innermost.is_some() || info.region != 0
    }

    /// Where the blocks end that can run after the immediate dominator of `block` and before `block`. They all follow
    /// that dominator and have positions below this one, which is that of `block` itself unless a cycle leads back.
    #[inline]
    #[doc(hidden)]
    pub fn region_end(&self, block: Block) -> u32 {
        let in_loop = self.headed_by(block).map_or(self.position(block), |own| self.span(own).end);
        self.irreducible_region(block).map_or(in_loop, |region| in_loop.max(region.end))
    }

    /// The name under which [`Self::region_end`] was released.
    #[doc(hidden)]
    pub fn horizon(&self, block: Block) -> u32 {
        self.region_end(block)
    }
}
