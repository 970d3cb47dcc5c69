//! Renders boards into a list of draw commands, so that layout and animation are the same in every client.

mod banner;
mod board_animation;
mod cells;
mod collapse;
mod cue_selector;
mod damage;
mod effects;
mod game_renderer;
mod jitter_buffer;
mod layout;
mod player_label;
mod scene;
mod side_panels;
mod stack;
mod symbols;
mod text;
mod well;

pub use self::damage::TileHashes;
pub use self::game_renderer::GameRenderer;
pub use self::scene::{Align, DrawCommand, Rect, Scene, TextStyle, Viewport};
