//! The look ahead, checked against what commands really do.
