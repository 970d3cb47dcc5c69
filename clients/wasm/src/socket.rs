//! The socket that the web client provides, and its reconnect policy.

use downstack_protocol::ClientMessage;
use downstack_protocol::codec::to_bincode;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "{ send(bytes: Uint8Array<ArrayBuffer>): void }")]
    pub type Socket;

    #[wasm_bindgen(method)]
    fn send(this: &Socket, bytes: &[u8]);
}

impl Socket {
    pub fn send_messages(&self, messages: Vec<ClientMessage>) {
        let mut bytes = Vec::new();
        for message in messages {
            bytes.clear();
            to_bincode(&message, &mut bytes);
            self.send(&bytes);
        }
    }
}

#[wasm_bindgen(js_name = getReconnectDelayMs)]
pub fn get_reconnect_delay_ms(failure_count: u32) -> u32 {
    downstack_core::reconnect::get_reconnect_delay_ms(failure_count)
}
