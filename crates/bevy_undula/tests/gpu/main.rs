//! The plugin's tests, in one binary so that Bevy is linked once. Each fails if there is no graphics driver.

mod compute;
mod files;
mod harness;
mod headless;
mod lifecycle;
mod liquid;
mod manual;
mod mirror;
mod parity;
mod parts;
mod passes;
mod queries;
#[path = "../../../undula/tests/core/samples.rs"]
mod samples;
mod shape;
mod upheaval;
