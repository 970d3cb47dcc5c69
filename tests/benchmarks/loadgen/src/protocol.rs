//! The wire protocol of each measured server. Implement `Protocol` to measure another.

use crate::Result;
use crate::downstack::{ClientOptions, Downstack};
use crate::socket::{BINARY, Socket, TEXT};
use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;

/// A tag's digits run from `#` to `[`, none of which JSON escapes.
const ZERO: u8 = b'#';
const BASE: usize = 57;

/// The number of distinct tags; a room's input numbers wrap at this.
pub const TAG_COUNT: usize = BASE.pow(3);

#[derive(Clone, Copy)]
pub struct ClientSpec {
    pub room: usize,
    pub player: bool,
    pub batched: bool,
    pub stalls: bool,
}

pub trait Protocol {
    /// Takes a freshly connected socket through the handshake and into its room.
    fn join(&mut self, socket: &mut Socket, spec: ClientSpec) -> Result<()>;

    /// Sends `action` (0 left, 1 right, 2 rotate, 3 drop) as the room's input `number`.
    /// Returns `false` if client `id` is between games and had none to send.
    fn send_input(&mut self, id: usize, socket: &mut Socket, action: u8, number: usize) -> io::Result<bool>;

    /// Reports the number of each input whose effect this message shows.
    fn read_inputs(&mut self, _id: usize, message: &[u8], report_input: &mut dyn FnMut(usize)) {
        for window in message.windows(4).filter(|window| window[0] == b'~') {
            let number = window[1..].iter().try_fold(0, |sum, byte| {
                let digit = usize::from(byte.wrapping_sub(ZERO));
                (digit < BASE).then_some(sum * BASE + digit)
            });
            number.into_iter().for_each(&mut *report_input);
        }
    }

    /// Called sixty times a second for a player who batches keys.
    fn advance_frame(&mut self, _id: usize, _socket: &mut Socket) -> io::Result<()> {
        Ok(())
    }

    /// Additional statistics to report, by name.
    fn statistics(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// The reply, if this message is an application-level heartbeat.
    fn get_heartbeat_reply(&self, _message: &[u8]) -> Option<&'static [u8]> {
        None
    }
}

pub fn create_protocol(
    name: &str,
    address: SocketAddr,
    players_per_room: usize,
    client_options: ClientOptions,
) -> Result<Box<dyn Protocol>> {
    match name {
        "colyseus" => Ok(Box::new(Colyseus { address, rooms: HashMap::new(), http: None })),
        "downstack" => Ok(Box::new(Downstack::new(address, players_per_room, client_options)?)),
        "socketio" => Ok(Box::new(SocketIo)),
        "relay" => Ok(Box::new(Relay)),
        _ => Err(format!("unknown protocol {name}").into()),
    }
}

/// An input number as `~` and three digits, which reads the same in JSON and in binary.
fn encode_tag(number: usize) -> String {
    let digit = |exponent: u32| char::from(ZERO + (number / BASE.pow(exponent) % BASE) as u8);
    String::from_iter(['~', digit(2), digit(1), digit(0)])
}

struct Relay;

impl Protocol for Relay {
    fn join(&mut self, socket: &mut Socket, spec: ClientSpec) -> Result<()> {
        socket.upgrade(&format!("/{}/{}", spec.room, if spec.batched { "batched" } else { "live" }))
    }

    fn send_input(&mut self, _id: usize, socket: &mut Socket, action: u8, number: usize) -> io::Result<bool> {
        socket.send(BINARY, &[encode_tag(number).as_bytes(), &[action, 0, 0, 0]].concat()).map(|()| true)
    }
}

struct SocketIo;

impl Protocol for SocketIo {
    fn join(&mut self, socket: &mut Socket, spec: ClientSpec) -> Result<()> {
        socket.upgrade("/socket.io/?EIO=4&transport=websocket")?;
        socket.receive()?; // Engine.IO's open packet.
        socket.send(TEXT, format!(r#"40{{"room":"{}","player":{}}}"#, spec.room, spec.player).as_bytes())?;
        if socket.receive()?.starts_with(b"40") { Ok(()) } else { Err("Socket.IO rejected the join".into()) }
    }

    fn send_input(&mut self, _id: usize, socket: &mut Socket, action: u8, number: usize) -> io::Result<bool> {
        socket.send(TEXT, format!(r#"42["i",{action},"{}"]"#, encode_tag(number)).as_bytes()).map(|()| true)
    }

    fn get_heartbeat_reply(&self, message: &[u8]) -> Option<&'static [u8]> {
        (message == b"2").then_some(b"3")
    }
}

struct Colyseus {
    address: SocketAddr,
    rooms: HashMap<usize, String>,
    http: Option<Socket>,
}

impl Colyseus {
    const JOIN_ROOM: u8 = 10;
    const ROOM_DATA: u8 = 13;
}

impl Protocol for Colyseus {
    fn join(&mut self, socket: &mut Socket, spec: ClientSpec) -> Result<()> {
        let path = match self.rooms.get(&spec.room) {
            Some(id) => format!("/matchmake/joinById/{id}"),
            None => "/matchmake/create/game".to_owned(),
        };
        let http = match &mut self.http {
            Some(http) => http,
            none => none.insert(Socket::connect(self.address, false)?),
        };
        let reply = http.post_json(&path, "", &format!(r#"{{"player":{}}}"#, spec.player))?;
        let field = |name: &str| {
            let (_, rest) = reply.split_once(&format!(r#""{name}":""#)).ok_or(reply.as_str())?;
            rest.split('"').next().ok_or(reply.as_str())
        };
        let room = field("roomId")?;
        self.rooms.insert(spec.room, room.to_owned());
        socket.upgrade(&format!("/{}/{room}?sessionId={}", field("processId")?, field("sessionId")?))?;
        if !socket.receive()?.starts_with(&[Self::JOIN_ROOM]) {
            return Err("Colyseus rejected the join".into());
        }
        Ok(socket.send(BINARY, &[Self::JOIN_ROOM])?)
    }

    fn send_input(&mut self, _id: usize, socket: &mut Socket, action: u8, number: usize) -> io::Result<bool> {
        // Message type 0, then `[action, tag]` in MessagePack.
        socket
            .send(BINARY, &[&[Self::ROOM_DATA, 0, 0x92, action, 0xa4], encode_tag(number).as_bytes()].concat())
            .map(|()| true)
    }
}
