//! A minimal WebSocket client, so that the generator costs less than the servers it measures.

use crate::Result;
use socket2::{Domain, Type};
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::{Duration, Instant};

pub const TEXT: u8 = 1;
pub const BINARY: u8 = 2;
pub const PING: u8 = 9;
pub const PONG: u8 = 10;

pub struct Socket {
    pub stream: TcpStream,
    /// When the latest frame began to be written.
    pub written_at: Instant,
    receive_buffer: Vec<u8>,
}

impl Socket {
    /// Connects in blocking mode. With `has_small_buffer`, the socket has an Ethernet-sized segment and a small
    /// receive buffer: with loopback's defaults the kernel would hide a stalled reader.
    pub fn connect(address: SocketAddr, has_small_buffer: bool) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::IPV4, Type::STREAM, None)?;
        if has_small_buffer {
            socket.set_tcp_mss(1460)?;
            socket.set_recv_buffer_size(4096)?;
        }
        socket.set_tcp_nodelay(true)?;
        socket.set_read_timeout(Some(Duration::from_secs(10)))?;
        socket.connect(&address.into())?;
        let stream = socket.into();
        Ok(Self { stream, written_at: Instant::now(), receive_buffer: Vec::new() })
    }

    /// Posts JSON and returns the response, which must end with a flat JSON object.
    pub fn post_json(&mut self, path: &str, headers: &str, json: &str) -> Result<String> {
        let head = format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Type: application/json");
        self.stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{json}", json.len()).as_bytes())?;
        self.read_through(b"}")
    }

    pub fn upgrade(&mut self, path: &str) -> Result<()> {
        self.upgrade_with(path, "")
    }

    pub fn upgrade_with(&mut self, path: &str, headers: &str) -> Result<()> {
        let request = format!(
            "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n{headers}\
             Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
        );
        self.stream.write_all(request.as_bytes())?;
        let response = self.read_through(b"\r\n\r\n")?;
        if response.starts_with("HTTP/1.1 101") { Ok(()) } else { Err(response.into()) }
    }

    /// Sends one frame. The mask is zero, which leaves the payload as it is.
    pub fn send(&mut self, opcode: u8, payload: &[u8]) -> io::Result<()> {
        let length = u16::try_from(payload.len()).map_err(io::Error::other)?;
        let (short, long) = if length < 126 { (length as u8, &[][..]) } else { (126, &length.to_be_bytes()[..]) };
        self.written_at = Instant::now();
        self.stream.write_all(&[&[0x80 | opcode, 0x80 | short], long, &[0; 4], payload].concat())
    }

    /// Blocks for the next frame and returns its payload.
    pub fn receive(&mut self) -> io::Result<Vec<u8>> {
        loop {
            if let Some((_, payload, length)) = parse_frame(&self.receive_buffer) {
                let payload = payload.to_vec();
                self.receive_buffer.drain(..length);
                return Ok(payload);
            }
            self.fill_buffer(&mut [0; 4096])?;
        }
    }

    /// Reads once and returns the number of bytes read.
    pub fn fill_buffer(&mut self, read_buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(read_buffer)?;
        self.receive_buffer.extend_from_slice(&read_buffer[..count]);
        if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(count) }
    }

    /// Calls `visit` with the opcode and payload of every complete frame in the buffer.
    pub fn take_frames(&mut self, mut visit: impl FnMut(u8, &[u8])) {
        let mut start = 0;
        while let Some((opcode, payload, length)) = parse_frame(&self.receive_buffer[start..]) {
            visit(opcode, payload);
            start += length;
        }
        self.receive_buffer.drain(..start);
    }

    fn read_through(&mut self, end: &[u8]) -> Result<String> {
        loop {
            if let Some(at) = self.receive_buffer.windows(end.len()).position(|window| window == end) {
                return Ok(String::from_utf8(self.receive_buffer.drain(..at + end.len()).collect())?);
            }
            self.fill_buffer(&mut [0; 4096])?;
        }
    }
}

/// Returns the first frame's opcode, payload and total length, if all of it has arrived.
fn parse_frame(bytes: &[u8]) -> Option<(u8, &[u8], usize)> {
    let big_endian = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let (start, length) = match *bytes.get(1)? {
        126 => (4, big_endian(bytes.get(2..4)?)),
        127 => (10, big_endian(bytes.get(2..10)?)),
        short => (2, usize::from(short)),
    };
    Some((bytes[0] & 15, bytes.get(start..start + length)?, start + length))
}
