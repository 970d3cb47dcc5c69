use downstack_engine::*;
use downstack_protocol::codec::WireFormat;
use downstack_protocol::*;

fn make_input_batch() -> ClientMessage {
    let inputs = vec![(300, Input::Press(Key::HardDrop)), (301, Input::ApplyRemoteEvent)];
    ClientMessage::Inputs(InputBatch { epoch: 1, first_index: 7, inputs, tick: 302 })
}

#[test]
fn input_batch_matches_golden_bincode() {
    #[rustfmt::skip]
    let golden = [
        0, 1, 7,               // inputs, epoch, first
        2,                     // two of them:
        251, 44, 1, 0, 3,      // tick 300, press, hard drop
        251, 45, 1, 2,         // tick 301, apply remote event
        251, 46, 1,            // current tick 302
    ];
    assert_eq!(WireFormat::Bincode.encode(&make_input_batch()), golden);
    assert_eq!(WireFormat::Bincode.decode_from_client(&golden), Ok(make_input_batch()));
}

#[test]
fn input_batch_matches_golden_json() {
    let golden =
        r#"{"inputs":{"epoch":1,"first":7,"inputs":[[300,{"press":"hard_drop"}],[301,"take"]],"tick":302}}"#;
    assert_eq!(WireFormat::Json.encode(&make_input_batch()), golden.as_bytes());
    assert_eq!(WireFormat::Json.decode_from_client(golden.as_bytes()), Ok(make_input_batch()));
}

#[test]
fn delta_and_ack_match_golden_packed_frame() {
    let changes = vec![(10, Change::Move { x: 3, y: 19, rotation: 2 })];
    let messages = vec![
        ServerMessage::Delta(BoardDelta { seat: 1, tick: 10, changes }),
        ServerMessage::Ack(Ack {
            input_count: 2,
            tick: 9,
            checksum: 0xbeef,
            deal_count: 3,
            deals: Vec::new(),
        }),
    ];
    let bits = [
        "1 010 1000000001010",                     // a delta, seat 1, tick 10
        "0 1 101 1 10",   // nothing earlier, a move, one left of the spawn, its row, upside down
        "1 0 00000",      // no more changes, no more deltas, padding
        "01 10000000010", // an acknowledgement of two inputs
        "1000000001001 1011111011101111 10000011", // tick, checksum, dealt
        "0 00000",        // no deals, padding
    ];
    let bits = bits.concat().replace(' ', "");
    let golden: Vec<u8> = (0..bits.len())
        .step_by(8)
        .map(|start| u8::from_str_radix(&bits[start..start + 8], 2).unwrap())
        .collect();
    let mut frame = Vec::new();
    messages.iter().for_each(|message| packed::pack_message(message, &mut frame));
    assert_eq!((&frame, packed::unpack_frame(&golden)), (&golden, Ok(messages)));
    assert_eq!(packed::unpack_frame(&golden[..golden.len() - 1]).unwrap_err().code, ErrorCode::Malformed);
}

#[test]
fn trailing_bytes_and_huge_lengths_are_rejected() {
    let trailing = [WireFormat::Bincode.encode(&make_input_batch()), vec![0]].concat();
    let terabyte_of_chat = [8, 253, 0, 0, 0, 0, 0, 1, 0, 0];
    for (bytes, cause) in [(&trailing[..], "left over"), (&terabyte_of_chat, "LimitExceeded")] {
        let error = WireFormat::Bincode.decode_from_client(bytes).unwrap_err();
        assert_eq!(error.code, ErrorCode::Malformed);
        assert!(error.message.contains(cause), "{error}");
    }
}

#[test]
fn normalize_text_keeps_unicode_and_removes_control_characters() {
    let normalize_name = |text| normalize_text("name", text, 16).map_err(|error| error.to_string());
    assert_eq!(normalize_name("  Zoë |\tゆき 🧱 "), Ok("Zoë | ゆき 🧱".into()));
    assert_eq!(normalize_name("a\u{202e}b\u{7}"), Ok("ab".into()));
    assert_eq!(normalize_name(" \n"), Err("name cannot be empty".into()));
    assert_eq!(normalize_name("seventeen letters"), Err("name can have at most 16 characters".into()));
}

#[test]
fn board_stats_saturate_at_the_maximum() {
    let max = u32::MAX;
    #[rustfmt::skip]
    let saturated = BoardStats {
        score: max, lines: max, pieces: max, attack: max, fours: max, spins: max, perfect_clears: max,
        burn: max, drought: max, by_letter: [max; 7], ..BoardStats::default()
    };
    let mut stats = saturated;
    stats.record_lock(Shape::T);
    let clear =
        Clear { removed: 1, points: 1, attack: 1, perfect: true, spin: Spin::Full, ..Clear::default() };
    stats.record_clear(&clear);
    assert_eq!(stats, saturated);
    stats.record_clear(&Clear { removed: 0b1111, ..clear });
    assert_eq!(stats, BoardStats { burn: 0, ..saturated });
}
