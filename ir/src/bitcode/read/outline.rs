//! The module's own records and where its blocks are, found in one pass that enters none of the blocks.

use std::ops::Range;

use super::data_layout;
use crate::Module;
use crate::bitcode::error::{Result, fail};
use crate::bitcode::format::MODULE_VERSION;
use crate::bitcode::format::codes::{BlockId, ModuleCode};
use crate::bitcode::stream::{BLOCK_INFO_ID, BlockInfo, Entry, Extent, Record};
use crate::parse::{ParseOptions, target};

struct SavedRecord {
    code: ModuleCode,
    fields: Range<usize>,
    offset: usize,
}

pub(super) struct Outline<'a> {
    /// Where the module starts in the file.
    pub offset: usize,
    records: Vec<SavedRecord>,
    fields: Vec<u64>,
    blocks: Vec<Extent<'a>>,
}

impl<'a> Outline<'a> {
    pub fn read(module: Extent<'a>) -> Result<(Self, BlockInfo)> {
        let mut outline = Self { offset: module.offset(), records: Vec::new(), fields: Vec::new(), blocks: Vec::new() };
        let (mut block, mut buffer, mut info) = (module.enter(BlockInfo::NONE), Vec::new(), None);
        loop {
            match block.next(&mut buffer)? {
                Entry::Record(record) => outline.save(&record)?,
                Entry::Block(extent) if extent.id == BLOCK_INFO_ID && info.is_none() => {
                    info = Some(BlockInfo::read(extent)?)
                }
                Entry::Block(extent) => outline.note(extent)?,
                Entry::End => return Ok((outline, info.unwrap_or_default())),
            }
        }
    }

    fn save(&mut self, record: &Record) -> Result<()> {
        let Some(code) = ModuleCode::from_number(record.code) else { return record.unsupported("module") };
        let start = self.fields.len();
        self.fields.extend_from_slice(record.fields);
        self.records.push(SavedRecord { code, fields: start..self.fields.len(), offset: record.offset });
        Ok(())
    }

    fn note(&mut self, extent: Extent<'a>) -> Result<()> {
        use BlockId::*;
        match BlockId::from_number(extent.id) {
            Some(Types | AttrGroups | AttrLists | BundleTags | SyncScopes | MetadataKinds) => self.blocks.push(extent),
            Some(Constants | Metadata | Function) => self.blocks.push(extent),
            // These only describe the rest: where the bodies are, the order of use lists, and what each function calls.
            Some(Names | UseListOrders | ThinLtoSummary | FullLtoSummary) => {}
            _ => return extent.unsupported(),
        }
        Ok(())
    }

    pub fn records(&self) -> impl Iterator<Item = (ModuleCode, Record<'_, '_>)> {
        self.records.iter().map(|saved| {
            let fields = &self.fields[saved.fields.clone()];
            (saved.code, Record { code: saved.code.into(), fields, blob: &[], offset: saved.offset })
        })
    }

    pub fn blocks(&self, id: BlockId) -> impl Iterator<Item = Extent<'a>> {
        self.blocks.iter().copied().filter(move |extent| extent.id == id.into())
    }

    /// Has `read` take each record of the blocks of one kind.
    pub fn for_each_record(
        &self,
        id: BlockId,
        info: &BlockInfo,
        mut read: impl FnMut(&mut Record) -> Result<()>,
    ) -> Result<()> {
        self.blocks(id).try_for_each(|extent| extent.for_each_record(info, &mut read))
    }

    /// An empty module for the target that the records and the options name.
    pub fn empty_module(&self, options: &ParseOptions) -> Result<Module> {
        let (mut triple, mut layout, mut assembly) = ((Vec::new(), 0), (Vec::new(), 0), Vec::new());
        let (mut source_filename, mut version) = (options.name.clone().into_bytes(), 0);
        for (code, mut record) in self.records() {
            match code {
                ModuleCode::Version => version = record.u64()?,
                ModuleCode::Triple => triple = (record.text()?, record.offset),
                ModuleCode::DataLayout => layout = (record.text()?, record.offset),
                ModuleCode::Assembly => assembly = record.text()?,
                ModuleCode::SourceFilename => source_filename = record.text()?,
                _ => {}
            }
        }
        if version != MODULE_VERSION {
            return fail(self.offset, format!("modules of version {version} are not supported"));
        }
        assembly.extend(assembly.last().filter(|&&last| last != b'\n').map(|_| b'\n'));
        let current = data_layout::upgrade(&String::from_utf8_lossy(&layout.0), &String::from_utf8_lossy(&triple.0));
        let module = target::empty_module(triple, (current, layout.1), options);
        Ok(Module { source_filename, assembly, ..module.or_else(|(offset, message)| fail(offset, message))? })
    }
}
