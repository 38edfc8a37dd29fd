//! The passes and pass manager of memopt.
