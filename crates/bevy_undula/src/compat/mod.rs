//! Every place where the plugin relies on how Bevy works inside. A test in `tests/gpu` or beside the code fails if that
//! changes.

pub(crate) mod instances;
pub(crate) mod layout;
pub(crate) mod materials;
pub(crate) mod views;
