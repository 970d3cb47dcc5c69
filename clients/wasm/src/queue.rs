use downstack_core::TimestampMs;
use downstack_core::queue::QueueClient;
use downstack_protocol::packed::unpack_frame;
use wasm_bindgen::prelude::*;

use crate::convert::to_js;
use crate::socket::Socket;

#[wasm_bindgen]
#[derive(Default)]
pub struct RankedQueue(QueueClient);

#[wasm_bindgen]
impl RankedQueue {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = handleConnected)]
    pub fn handle_connected(&mut self, now: TimestampMs, session_token: String) {
        self.0.handle_connected(now, session_token);
    }

    #[wasm_bindgen(js_name = handleDisconnected)]
    pub fn handle_disconnected(&mut self) {
        self.0.handle_disconnected();
    }

    /// Returns true if `bytes` contained an offer.
    #[wasm_bindgen(js_name = handleFrame)]
    pub fn handle_frame(&mut self, now: TimestampMs, bytes: &[u8]) -> Result<bool, JsError> {
        let mut has_offer = false;
        for message in unpack_frame(bytes)? {
            has_offer |= self.0.handle_message(now, message);
        }
        Ok(has_offer)
    }

    #[wasm_bindgen(js_name = acceptOffer)]
    pub fn accept_offer(&mut self) {
        self.0.accept_offer();
    }

    #[wasm_bindgen(js_name = flushOutgoing)]
    pub fn flush_outgoing(&mut self, now: TimestampMs, socket: &Socket) {
        socket.send_messages(self.0.take_outgoing(now));
    }

    #[wasm_bindgen(js_name = isConnectionDead)]
    pub fn is_connection_dead(&self, now: TimestampMs) -> bool {
        self.0.is_connection_dead(now)
    }

    #[wasm_bindgen(js_name = getViewModel, unchecked_return_type = "QueueViewModel")]
    pub fn get_view_model(&self) -> Result<JsValue, JsError> {
        to_js(self.0.view_model())
    }
}
