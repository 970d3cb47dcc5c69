//! Encodes messages as WebSocket frames: one frame for each message in JSON, and one for each write in binary.

use downstack_engine::Seat;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::packed::{pack_deltas, pack_message, pack_skip};
use downstack_protocol::{BoardDelta, ServerMessage};
use tokio_tungstenite::tungstenite::protocol::frame::FrameHeader;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

/// Turns `bytes[start..]` into the payload of a frame.
pub fn prepend_frame_header(opcode: OpCode, start: usize, bytes: &mut Vec<u8>) {
    let payload_length = bytes.len() - start;
    FrameHeader { opcode, ..FrameHeader::default() }
        .format(payload_length as u64, bytes)
        .expect("writing to a `Vec` cannot fail");
    // The header's size depends on the payload's, so it is written second and moved to the front.
    bytes[start..].rotate_left(payload_length);
}

pub fn append_json_frame(message: &impl serde::Serialize, bytes: &mut Vec<u8>) {
    let start = bytes.len();
    WireFormat::Json.encode_into(message, bytes);
    prepend_frame_header(OpCode::Data(Data::Text), start, bytes);
}

/// Appends `message` to the buffer of one write, which [`finish_frame`] completes.
pub fn append_message(format: WireFormat, message: &ServerMessage, bytes: &mut Vec<u8>) {
    match format {
        WireFormat::BincodeV1 if !message.is_in_version_1() => {}
        WireFormat::Bincode | WireFormat::BincodeV1 => pack_message(message, bytes),
        WireFormat::Json => append_json_frame(message, bytes),
    }
}

pub fn finish_frame(format: WireFormat, bytes: &mut Vec<u8>) {
    if format != WireFormat::Json && !bytes.is_empty() {
        prepend_frame_header(OpCode::Data(Data::Binary), 0, bytes);
    }
}

pub fn encode_frames(format: WireFormat, messages: &[ServerMessage]) -> Vec<u8> {
    fn as_delta(message: &ServerMessage) -> Option<&BoardDelta> {
        if let ServerMessage::Delta(delta) = message { Some(delta) } else { None }
    }
    let mut bytes = Vec::with_capacity(32);
    let can_pack_together = |previous: &_, next: &_| {
        format != WireFormat::Json && as_delta(previous).and(as_delta(next)).is_some()
    };
    for chunk in messages.chunk_by(can_pack_together) {
        match chunk {
            [message] => append_message(format, message, &mut bytes),
            deltas => pack_deltas(deltas.iter().filter_map(as_delta), &mut bytes),
        }
    }
    finish_frame(format, &mut bytes);
    bytes
}

/// Deltas for many subscribers, encoded once for each format when first needed.
pub struct SharedDeltas {
    deltas: Vec<BoardDelta>,
    packed: Vec<u8>,
    json: Vec<Vec<u8>>,
}

impl SharedDeltas {
    pub fn new(deltas: Vec<BoardDelta>) -> Self {
        Self { deltas, packed: Vec::new(), json: Vec::new() }
    }

    pub fn append_deltas(
        &mut self,
        format: WireFormat,
        skipped_seats: [Option<Seat>; 2],
        bytes: &mut Vec<u8>,
    ) {
        if format == WireFormat::Json {
            let encode_delta =
                |delta: &BoardDelta| encode_frames(format, &[ServerMessage::Delta(delta.clone())]);
            self.json.extend(self.deltas[self.json.len()..].iter().map(encode_delta));
            let included_frames = self
                .deltas
                .iter()
                .zip(&self.json)
                .filter(|(delta, _)| !skipped_seats.contains(&Some(delta.seat)));
            return included_frames.for_each(|(_, frame)| bytes.extend_from_slice(frame));
        }
        if self.packed.is_empty() {
            pack_deltas(&self.deltas, &mut self.packed);
        }
        let has_delta = |seat: &Seat| self.deltas.binary_search_by_key(seat, |delta| delta.seat).is_ok();
        skipped_seats.into_iter().flatten().filter(has_delta).for_each(|seat| pack_skip(seat, bytes));
        bytes.extend_from_slice(&self.packed);
    }
}
