//! The README's program: a snowy rock and a bottle on a mirror.

include!("readme.rs");
