//! The web client's WebAssembly exports. They only convert values: the logic is in `downstack-core` and
//! `downstack-presentation`.

mod convert;
mod device;
mod local;
mod painter;
mod queue;
mod replay;
mod room;
mod rules;
mod socket;
mod text;

use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = r#"
import type { ClientMessage, Handling, Key, LocalSetup, LocalViewModel, QueueViewModel, ReplayCommand, ReplayInfo, ReplayPosition, RoomViewModel, RuleOption, Rules, Ruleset, SoloMode } from "./types";
import type { Painter } from "../game/painter";
import type { PadButton, Preferences } from "../settings";
"#;
