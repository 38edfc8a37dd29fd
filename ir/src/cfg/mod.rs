//! Analyses of the control-flow graph.
