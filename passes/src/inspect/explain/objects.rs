//! Why a stack slot, a heap allocation or a copy stays.

use memopt_ir::{AllocaKind, Inst, Op};

use super::{Cause, Explainer, Sentence, Verdict};
use crate::Missed;
use crate::transforms::memory::{memcpyopt, sroa};

impl Explainer<'_> {
    pub(super) fn slot(&mut self, slot: Inst) -> Verdict {
        let view = self.view;
        let func = view.func;
        if !func.is_used(slot) {
            return Verdict::not_run("sroa", "nothing uses it");
        }
        let mut path = Vec::new();
        if let Some(culprit) = self.add_escape(slot.into(), &mut path) {
            return Verdict { culprit: Some(culprit), notes: path, ..Verdict::plain(Cause::Escapes, "") };
        }
        let unsplittable = |text| Verdict::plain(Cause::Unsplittable, text);
        if func.alloca_bytes(view.ctx, slot).is_none() {
            return unsplittable("its size is not constant");
        } else if func.block_of(slot) != func.entry() {
            return unsplittable("it is not in the entry block, so it may be made many times");
        } else if !matches!(func.op(slot), Op::Alloca { kind: AllocaKind::Plain, .. }) {
            return unsplittable("it is part of a calling convention");
        }
        self.scratch.reset();
        let reason = sroa::check_uses(view.effects(), &self.scratch, slot).err().or(self.refusal(slot, "sroa"));
        let culprit = reason.and_then(Missed::culprit);
        match (reason, culprit.map(|culprit| (culprit, func.op(culprit)))) {
            (None, _) => Verdict::not_run("sroa", "every use of it is a known range of bytes"),
            (Some(Missed::VariableAccess(culprit)), _) => {
                self.blame(Cause::VariableIndex, culprit, "the offset or size here is not constant", &[])
            }
            (_, Some((call, _))) if let Some(it) = func.as_call(view.ctx, call) => match it.target {
                Some(_) => self.blame(Cause::PassedToCall, call, "its address is passed to {}", &[it.callee]),
                None => self.blame(Cause::PassedToCall, call, "its address is passed to this call", &[]),
            },
            (_, Some((merge, Op::Phi | Op::Select))) => {
                self.blame(Cause::VariableIndex, merge, "a pointer chooses between it and other memory here", &[])
            }
            (_, Some((culprit, _))) => self.blame(Cause::Unsplittable, culprit, "its address is needed here", &[]),
            (Some(Missed::VolatileOrAtomic), _) => Verdict::plain(Cause::Volatile, "an access to it is volatile"),
            (Some(Missed::UnsuitableObject), _) => unsplittable("an access to it is empty, or lies outside it"),
            (Some(_), _) => unsplittable("it is copied or filled in blocks too large for registers"),
        }
    }

    pub(super) fn allocation(&mut self, call: Inst) -> Verdict {
        let stays = |text| Verdict::plain(Cause::StaysOnHeap, text);
        let mut path = Vec::new();
        let leak = self.add_escape(call.into(), &mut path);
        match (self.refusal(call, "heap-to-stack"), leak) {
            (Some(Missed::WalkTooLong), _) => self.out_of_budget(),
            (Some(Missed::TooLargeForStack), _) => {
                stays("its size is not known to fit in what this function's frame may gain")
            }
            (Some(Missed::MayBeFreedBy(free)), _) => {
                self.blame(Cause::StaysOnHeap, free, "this call may free it, and cannot be removed with it", &[])
            }
            (Some(Missed::Escapes(exit)), _) if self.view.func.op(exit) == Op::Ret => {
                self.blame(Cause::StaysOnHeap, exit, "it is returned here", &[])
            }
            (Some(Missed::Escapes(_)) | None, Some(_)) => Verdict { culprit: leak, notes: path, ..stays("") },
            (Some(Missed::Escapes(user)), None) => {
                self.blame(Cause::StaysOnHeap, user, "this can tell the blocks of two iterations apart", &[])
            }
            (Some(_), _) => stays("a stack slot cannot have its alignment or its first contents"),
            (None, None) => Verdict::not_run("heap-to-stack", "what kept it on the heap has been removed"),
        }
    }

    pub(super) fn copy(&mut self, inst: Inst) -> Verdict {
        let view = self.view;
        let mut as_write = self.write(inst);
        if as_write.cause == Cause::NotRun {
            return as_write;
        }
        let transfer = view.func.as_mem_intrinsic(view.ctx, inst).expect("it is a copy");
        let source = view.source_location(transfer).expect("a copy has a source");
        let sides = [source.address.base, view.dest_location(transfer).address.base];
        let opening = Sentence::new("{} and {} cannot share their memory", &sides);
        let mut verdict = match memcpyopt::check_removable(&view, &mut self.liveness, inst) {
            Ok(()) => return Verdict::not_run("memcpyopt", "its source is known, or its two sides can be one object"),
            Err(Missed::WalkTooLong) => return self.out_of_budget(),
            Err(Missed::Escapes(culprit)) => {
                let mut verdict = self.blame(Cause::Escapes, culprit, "the address of one of them is seen here", &[]);
                let leaks_here = |&side: &_| view.escape(side).through == Some(culprit);
                if let Some(side) = sides.into_iter().filter(|side| !side.is_const()).find(leaks_here) {
                    verdict.notes.clear();
                    verdict.culprit = self.add_escape(side, &mut verdict.notes).or(verdict.culprit);
                }
                verdict
            }
            Err(Missed::VisibleAfter(exit)) => {
                self.blame(Cause::Interferes, exit, "the caller could see the shared bytes after this", &[])
            }
            Err(Missed::ReadBy(culprit) | Missed::ClobberedBy(culprit)) => {
                self.blame(Cause::Interferes, culprit, "one is written while this still needs the other", &[])
            }
            Err(Missed::VolatileOrAtomic) => Verdict::plain(Cause::Volatile, "an access to one of them is volatile"),
            Err(Missed::MayRace) => Verdict::plain(Cause::Interferes, "one is written, and the other may be read-only"),
            Err(_) => {
                let text =
                    "it is not between a whole local object and memory that the function owns, so {} and {} stay apart";
                as_write.notes.push(Sentence::new(text, &sides));
                return as_write;
            }
        };
        verdict.notes.insert(0, opening);
        verdict
    }
}
