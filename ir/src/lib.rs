//! LLVM 22 IR for memopt: data structures, text, verifier and control-flow analyses.
