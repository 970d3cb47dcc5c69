/// Keys are identified by their `KeyboardEvent.code` name.
pub enum KeyboardEvent {
    Down(String),
    Up(String),
    FocusLost,
}
