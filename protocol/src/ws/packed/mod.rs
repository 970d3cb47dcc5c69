//! The server's binary frames. Each contains one or more items, identified by their leading bits. Deltas and
//! acknowledgements are nearly all of the traffic, so they are bit-packed; other messages are bincode.

mod bits;
mod changes;

use downstack_engine::{Deal, Seat, Tick};

use self::bits::{Coder, Reader, Writer};
use self::changes::{PLACEHOLDER_PIECE, code_changes, code_list, code_piece};
use crate::codec::{make_malformed_error, read_bincode_prefix, to_bincode};
use crate::{Ack, ApiError, BoardDelta, Change, ServerMessage};

/// Followed by a seat to leave out of the next list of deltas, so that one list can be sent to every player.
const SKIP: u8 = 0x3f;
const ACK: u8 = 0b01 << 6;
const DELTAS: u8 = 0b1 << 7;
/// Ticks take 13 bits in a game's first minute, and 15 for the next two.
const TICK_ORDER: u32 = 12;

pub fn pack_message(message: &ServerMessage, frame: &mut Vec<u8>) {
    match message {
        ServerMessage::Delta(delta) => pack_deltas([delta], frame),
        ServerMessage::Ack(ack) => {
            let mut writer = Writer::new(frame);
            writer.code_bits(1, 2);
            code_ack(&mut writer, ack.clone());
            writer.finish();
        }
        message => to_bincode(message, frame),
    }
}

/// The encoding is shortest if `deltas` are in seat order.
pub fn pack_deltas<'a>(deltas: impl IntoIterator<Item = &'a BoardDelta>, frame: &mut Vec<u8>) {
    let (mut writer, mut previous) = (Writer::new(frame), None);
    for source in deltas {
        writer.code_flag(true);
        code_delta_item(&mut writer, &mut previous, source, |_, _| {});
    }
    if previous.is_some() {
        writer.code_flag(false);
    }
    writer.finish();
}

pub fn pack_skip(seat: Seat, frame: &mut Vec<u8>) {
    frame.extend([SKIP, seat]);
}

pub fn unpack_frame(mut frame: &[u8]) -> Result<Vec<ServerMessage>, ApiError> {
    let (mut messages, mut skipped) = (Vec::new(), [false; 1 << Seat::BITS]);
    loop {
        let mut reader = Reader::new(frame);
        match *frame {
            [] => return Ok(messages),
            [DELTAS..=u8::MAX, ..] => {
                let (placeholder, mut previous) =
                    (BoardDelta { seat: 0, tick: 0, changes: Vec::new() }, None);
                while reader.code_flag(false) {
                    let mut changes = Vec::new();
                    let (seat, tick) =
                        code_delta_item(&mut reader, &mut previous, &placeholder, |tick, change| {
                            changes.push((tick, change))
                        });
                    if !skipped[usize::from(seat)] {
                        messages.push(ServerMessage::Delta(BoardDelta { seat, tick, changes }));
                    }
                }
                skipped.fill(false);
            }
            [ACK..DELTAS, ..] => {
                reader.code_bits(0, 2);
                messages.push(ServerMessage::Ack(code_ack(&mut reader, Ack::default())));
            }
            [SKIP, seat, ref rest @ ..] => {
                (skipped[usize::from(seat)], frame) = (true, rest);
                continue;
            }
            _ => {
                messages.push(read_bincode_prefix(&mut frame)?);
                continue;
            }
        }
        frame = reader.finish().ok_or_else(|| make_malformed_error("the frame is truncated"))?;
    }
}

fn code_delta_item(
    coder: &mut impl Coder,
    previous: &mut Option<(Seat, Tick)>,
    source: &BoardDelta,
    on_change: impl FnMut(Tick, Change),
) -> (Seat, Tick) {
    let next_seat = previous.map_or(0, |(seat, _)| seat.wrapping_add(1));
    let seat =
        next_seat.wrapping_add(coder.code_exp_golomb(source.seat.wrapping_sub(next_seat).into(), 0) as Seat);
    let tick = match *previous {
        Some((_, tick)) => coder.code_delta(source.tick, tick, 2),
        None => coder.code_exp_golomb(source.tick, TICK_ORDER),
    };
    code_changes(coder, tick, &source.changes, on_change);
    *previous.insert((seat, tick))
}

fn code_ack(coder: &mut impl Coder, mut ack: Ack) -> Ack {
    ack.input_count = coder.code_exp_golomb(ack.input_count, 10);
    ack.tick = coder.code_exp_golomb(ack.tick, TICK_ORDER);
    ack.checksum = coder.code_bits(ack.checksum.into(), 16) as u16;
    ack.deal_count = coder.code_exp_golomb(ack.deal_count, 7);
    code_list(coder, &mut ack.deals, Deal::One(PLACEHOLDER_PIECE), |coder, deal| {
        match (coder.code_flag(matches!(deal, Deal::One(_))), deal) {
            (true, Deal::One(piece)) => code_piece(coder, piece),
            (_, deal) => coder.code_bincode(deal),
        }
    });
    ack
}
