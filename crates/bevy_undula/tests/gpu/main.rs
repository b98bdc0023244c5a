//! The plugin's tests, in one binary so that Bevy is linked once. Each fails if there is no graphics driver.

mod clear;
mod combinations;
mod compressed;
mod compute;
mod defaults;
mod devices;
mod files;
mod harness;
mod headless;
mod levels;
mod lifecycle;
mod liquid;
mod manual;
mod materials;
mod mirror;
mod ownership;
mod pairs;
mod parity;
mod parts;
mod passes;
mod pouring;
mod queries;
#[path = "../../../undula/tests/core/samples.rs"]
mod samples;
mod shape;
mod upheaval;
