//! One function as a pass sees it: the body, its cached analyses, and where to report.

use std::rc::Rc;

use bumpalo::Bump;
use memopt_ir::cfg::Flow;
use memopt_ir::{Context, Function};
use memopt_memssa::{CfgEdits, Editor, Effects, Memory, ModuleFacts, View};

use crate::{Report, Switch};

/// What is cached for one function from one pass to the next.
#[derive(Default)]
pub(crate) struct Analyses {
    flow: Option<Rc<Flow>>,
    memory: Option<Memory>,
    /// How many functions have been inlined into one another, and then here, only because they had one caller.
    pub(crate) sole_call_depth: u32,
}

/// A function on its way through the pipeline.
pub struct Unit<'a> {
    /// The module's tables.
    pub ctx: &'a Context,
    /// What is known of the module.
    pub facts: &'a ModuleFacts,
    /// Memory for the pass's temporary lists. It is reset between functions.
    pub scratch: &'a Bump,
    /// Statistics and remarks.
    pub report: &'a mut Report,
    pub(crate) func: &'a mut Function,
    pub(crate) analyses: &'a mut Analyses,
    /// The switches that pipeline text set for the running pass.
    pub(crate) settings: &'a [(&'static Switch, bool)],
}

impl Unit<'_> {
    /// The body.
    pub fn func(&self) -> &Function {
        self.func
    }

    /// The body and the report, for a pass that edits without keeping MemorySSA in step. MemorySSA is discarded.
    pub fn edit_freely(&mut self) -> (&mut Function, &mut Report) {
        self.analyses.memory = None;
        (self.func, self.report)
    }

    /// The editor and the report. MemorySSA is built unless earlier passes have kept it up to date.
    pub fn edit(&mut self) -> (Editor<'_>, &mut Report) {
        self.flow();
        let Analyses { flow, memory, .. } = &mut *self.analyses;
        let flow = flow.as_deref().expect("it has just been computed");
        memory.iter_mut().for_each(Memory::refresh);
        let memory = memory
            .get_or_insert_with(|| Memory::new(Effects { ctx: self.ctx, func: self.func, facts: self.facts }, flow));
        (Editor::new(self.ctx, self.facts, self.func, flow, memory), self.report)
    }

    /// Changes the graph as `edits` says, and keeps MemorySSA.
    pub fn edit_cfg(&mut self, edits: CfgEdits) {
        self.edit();
        let (flow, memory) = (self.flow(), self.analyses.memory.as_mut().expect("it has just been built"));
        self.analyses.flow = Some(Rc::new(edits.apply(self.func, &flow, memory)));
    }

    /// The effects model.
    pub fn effects(&self) -> Effects<'_> {
        Effects { ctx: self.ctx, func: self.func, facts: self.facts }
    }

    /// The analyses of the graph as it is now. They are reused until a block or an edge changes.
    pub fn flow(&mut self) -> Rc<Flow> {
        self.analyses.flow.take_if(|flow| !flow.is_current(self.func));
        Rc::clone(self.analyses.flow.get_or_insert_with(|| Rc::new(Flow::new(self.func))))
    }

    /// The last analyses of the graph, which may be out of date.
    pub(crate) fn cached_flow(&self) -> Option<Rc<Flow>> {
        self.analyses.flow.clone()
    }

    /// Whether a switch of the running pass is on.
    pub(crate) fn is_on(&self, switch: &'static Switch) -> bool {
        self.settings
            .iter()
            .rev()
            .find(|setting| std::ptr::eq(setting.0, switch))
            .map_or(switch.default, |setting| setting.1)
    }

    /// Compares the dominator tree that the next pass would be given with a fresh one.
    pub(crate) fn check_dominators(&mut self) -> Result<(), String> {
        let (kept, fresh) = (self.flow(), Flow::new(self.func));
        let differs = |&block: &memopt_ir::Block| {
            kept.cfg.is_reachable(block) != fresh.cfg.is_reachable(block)
                || fresh.cfg.is_reachable(block) && kept.dom.parent(block) != fresh.dom.parent(block)
        };
        self.func.blocks().find(differs).map_or(Ok(()), |block| Err(format!("the dominator of {block} is out of date")))
    }

    /// Compares the MemorySSA that passes have kept up to date with a fresh one.
    pub(crate) fn check_memory(&mut self) -> Result<(), String> {
        match &*self.analyses {
            Analyses { flow: Some(flow), memory: Some(memory), .. } => {
                View::new(self.effects(), flow, memory).check_memory_ssa()
            }
            _ => Ok(()),
        }
    }
}
