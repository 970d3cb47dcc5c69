use downstack_core::TimestampMs;
use downstack_engine::{Game, Seed};
use downstack_presentation::render::Scene;
use downstack_presentation::{LocalGame, RoomClient};
use downstack_protocol::Join;
use downstack_protocol::packed::unpack_frame;
use wasm_bindgen::prelude::*;

use crate::convert::{from_js, to_js};
use crate::local::LocalPlay;
use crate::painter::Painter;
use crate::socket::Socket;

#[wasm_bindgen]
pub struct OnlineRoom {
    client: RoomClient,
    scene: Scene,
}

#[wasm_bindgen]
impl OnlineRoom {
    /// With no `session` token, the client is a spectator.
    #[wasm_bindgen(constructor)]
    pub fn new(
        session: Option<String>,
        seat_token: Option<String>,
        #[wasm_bindgen(unchecked_param_type = "Handling")] handling: JsValue,
    ) -> Result<Self, JsError> {
        let handling = from_js(handling)?;
        let join = session.map(|session| Join { session, seat_token, handling, ..Join::default() });
        Ok(Self { client: RoomClient::new(join), scene: Scene::default() })
    }

    #[wasm_bindgen(js_name = handleConnected)]
    pub fn handle_connected(&mut self, now: TimestampMs) {
        self.client.session.handle_connected(now);
    }

    #[wasm_bindgen(js_name = handleDisconnected)]
    pub fn handle_disconnected(&mut self) {
        self.client.session.handle_disconnected();
    }

    #[wasm_bindgen(js_name = isConnectionDead)]
    pub fn is_connection_dead(&self, now: TimestampMs) -> bool {
        self.client.session.is_connection_dead(now)
    }

    #[wasm_bindgen(js_name = handleFrame)]
    pub fn handle_frame(&mut self, now: TimestampMs, bytes: &[u8]) -> Result<(), JsError> {
        unpack_frame(bytes)?.into_iter().for_each(|message| self.client.handle_message(now, message));
        Ok(())
    }

    /// Advances to `now` and sends the queued messages on `socket`.
    #[wasm_bindgen(js_name = flushOutgoing)]
    pub fn flush_outgoing(&mut self, now: TimestampMs, socket: &Socket) {
        self.client.session.advance_to(now);
        socket.send_messages(self.client.session.take_outgoing());
    }

    /// Returns false, and drops `message`, if disconnected.
    #[wasm_bindgen(js_name = sendMessage)]
    pub fn send_message(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "ClientMessage")] message: JsValue,
    ) -> Result<bool, JsError> {
        Ok(self.client.session.send_message(from_js(message)?))
    }

    #[wasm_bindgen(js_name = handleKey)]
    pub fn handle_key(
        &mut self,
        now: TimestampMs,
        #[wasm_bindgen(unchecked_param_type = "Key")] key: JsValue,
        is_pressed: bool,
    ) -> Result<(), JsError> {
        self.client.session.handle_key(now, from_js(key)?, is_pressed);
        Ok(())
    }

    #[wasm_bindgen(js_name = releaseKeys)]
    pub fn release_keys(&mut self, now: TimestampMs) {
        self.client.session.release_keys(now);
    }

    #[wasm_bindgen(js_name = setHidden)]
    pub fn set_hidden(&mut self, now: TimestampMs, is_hidden: bool) {
        self.client.session.set_hidden(now, is_hidden);
    }

    /// Copies the local board into an offline game. `seed` is 32 random bytes.
    #[wasm_bindgen(js_name = continueOffline)]
    pub fn continue_offline(&self, now: TimestampMs, seed: &[u8]) -> Result<Option<LocalPlay>, JsError> {
        let seed = Seed(seed.try_into()?);
        let game = self.client.session.board().map(|board| Game::from_board(board.clone(), seed));
        Ok(game.map(|game| LocalGame::from_position(now, game).into()))
    }

    pub fn draw(&mut self, now: TimestampMs, painter: &Painter) {
        painter.render_frame(&mut self.scene, now, &mut self.client);
    }

    #[wasm_bindgen(js_name = takeViewModel, unchecked_return_type = "RoomViewModel | null")]
    pub fn take_view_model(&mut self, now: TimestampMs) -> Result<JsValue, JsError> {
        to_js(&self.client.take_view_model(now))
    }
}
