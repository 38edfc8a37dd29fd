//! The numbers of blocks and records. Those that no LLVM since 19 writes are left out.

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $code:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub(in crate::bitcode) enum $name {
            $($variant = $code,)*
        }

        impl $name {
            #[inline]
            pub fn from_number(number: u64) -> Option<Self> {
                match number {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl From<$name> for u64 {
            #[inline]
            fn from(code: $name) -> u64 {
                code as u64
            }
        }
    )*};
}

codes! {
    BlockId {
        Module = 8, AttrLists = 9, AttrGroups = 10, Constants = 11, Function = 12, Identification = 13, Names = 14,
        Metadata = 15, Attachments = 16, Types = 17, UseListOrders = 18, ThinLtoSummary = 20, BundleTags = 21,
        MetadataKinds = 22, StringTable = 23, FullLtoSummary = 24, SymbolTable = 25, SyncScopes = 26,
    }
    IdentificationCode { Producer = 1, Epoch = 2 }
    ModuleCode {
        Version = 1, Triple = 2, DataLayout = 3, Assembly = 4, SectionName = 5, Variable = 7, Function = 8,
        GcName = 11, Comdat = 12, NamesOffset = 13, Alias = 14, SourceFilename = 16, Hash = 17, IFunc = 18,
    }
    AttrCode { List = 2, Group = 3 }
    /// The field that starts each attribute of a group.
    AttrShape { Flag = 0, Int = 1, Key = 3, KeyAndValue = 4, Type = 6, Range = 7, RangeList = 8 }
    TypeCode {
        Count = 1, Void = 2, Float = 3, Double = 4, Label = 5, Opaque = 6, Int = 7, TypedPointer = 8, Half = 10,
        Array = 11, Vector = 12, X86Fp80 = 13, Fp128 = 14, PpcFp128 = 15, Metadata = 16, X86Mmx = 17,
        LiteralStruct = 18, Name = 19, NamedStruct = 20, Function = 21, Token = 22, BFloat = 23, X86Amx = 24,
        Pointer = 25, Target = 26,
    }
    ConstantCode {
        SetType = 1, Zero = 2, Undef = 3, Int = 4, WideInt = 5, Float = 6, Aggregate = 7, String = 8, CString = 9,
        Binary = 10, Cast = 11, ExtractElement = 14, InsertElement = 15, Shuffle = 16, ResizingShuffle = 19,
        BlockAddress = 21, Data = 22, Poison = 26, DsoLocalEquivalent = 27, NoCfi = 29, InlineAsm = 30,
        GepInRange = 31, Gep = 32, OldPtrAuth = 33, PtrAuth = 34,
    }
    /// The records of metadata, other than the specialized nodes of [`super::nodes`].
    MetadataCode {
        Value = 2, Tuple = 3, Name = 4, DistinctTuple = 5, Kind = 6, NamedList = 10, Attachment = 11, Strings = 35,
        GlobalAttachment = 36, IndexOffset = 38, Index = 39, ArgList = 46,
    }
    NameCode { Value = 1, Block = 2 }
    FunctionCode {
        BlockCount = 1, Binary = 2, Cast = 3, ExtractElement = 6, InsertElement = 7, Shuffle = 8, Ret = 10, Br = 11,
        Switch = 12, Invoke = 13, Unreachable = 15, Phi = 16, Alloca = 19, Load = 20, VaArg = 23, ExtractValue = 26,
        InsertValue = 27, Compare = 28, Select = 29, IndirectBr = 31, SameLocation = 33, Call = 34, Location = 35,
        Fence = 36, Resume = 39, AtomicLoad = 41, Gep = 43, Store = 44, AtomicStore = 45, CmpXchg = 46,
        LandingPad = 47, CleanupRet = 48, CatchRet = 49, CatchPad = 50, CleanupPad = 51, CatchSwitch = 52, Bundle = 55,
        Unary = 56, CallBr = 57, Freeze = 58, AtomicRmw = 59, BlockAddressUsers = 60, DebugValue = 61,
        DebugDeclare = 62, DebugAssign = 63, DebugSimpleValue = 64, DebugLabel = 65, DebugDeclareValue = 66,
    }
}

/// The one record of the string table, of the block of bundle tags and of the block of synchronization scopes.
pub(in crate::bitcode) const STRING_CODE: u64 = 1;
