//! Alias analysis and MemorySSA for memopt.
