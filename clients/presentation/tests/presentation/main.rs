//! Tests of rendering, audio, input and local play.

mod audio;
mod colours;
mod harness;
mod input;
mod local;
mod render;
