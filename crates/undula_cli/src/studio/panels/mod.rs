//! What lies around the viewport.

mod controls;
pub(super) mod menus;
pub(super) mod objects;
mod row;
pub(super) mod stack;
pub(super) mod timeline;
