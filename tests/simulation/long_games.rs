//! A game whose input log has outgrown a replay file.

use downstack_engine::{Input, Key, Ruleset, Tick};
use downstack_protocol::{ClientMessage, InputBatch, Join, Millis, ServerMessage};
use downstack_rooms::driver::{DisruptionTotals, RoomDriver};
use downstack_rooms::room::{Identity, RecoveryMode, Room};
use downstack_tests::OutputBuffer;

use crate::build_settings;

const SEAT_COUNT: u8 = 100;

/// A room in which every player sends the maximum number of key events in each tick.
struct InputFlood {
    driver: RoomDriver,
    now: Millis,
    /// By seat: the epoch and the index of the next input.
    streams: Vec<(u32, u32)>,
}

impl InputFlood {
    fn join_all(mut room: Room, now: Millis, is_ready: bool) -> Self {
        for connection in 0..SEAT_COUNT.into() {
            let identity =
                Identity { player: Some(connection as i64), name: connection.to_string(), is_muted: false };
            room.handle_join(now, connection, identity, &Join::default()).unwrap();
        }
        for connection in (0..SEAT_COUNT.into()).filter(|_| is_ready) {
            room.handle_message(now, connection, ClientMessage::Ready(true));
        }
        let driver = RoomDriver::new(now, room, DisruptionTotals::default());
        let mut flood = Self { driver, now, streams: vec![(0, 0); SEAT_COUNT.into()] };
        flood.read_outputs();
        // The driver holds a new game's output; that times out during the countdown.
        flood.now += 3000;
        flood.read_outputs();
        flood
    }

    fn read_outputs(&mut self) {
        let mut outputs = OutputBuffer::default();
        self.driver.flush_outputs(self.now, &mut outputs);
        for (_, message) in outputs.messages {
            match message {
                ServerMessage::Board(state) => {
                    self.streams[usize::from(state.seat)] = (state.epoch, state.input_count)
                }
                ServerMessage::Error(error) => panic!("{error}"),
                _ => {}
            }
        }
    }

    fn play_ticks(&mut self, ticks: std::ops::Range<Tick>) {
        for tick in ticks {
            self.now += 17;
            for (connection, (epoch, first_index)) in (0..).zip(&mut self.streams) {
                let key = if tick % 300 == 0 {
                    Key::HardDrop
                } else {
                    Key::ALL[(tick as usize + connection as usize) % 2]
                };
                let mut inputs = vec![(tick, Input::Release(key)); 32];
                inputs[0].1 = Input::Press(key);
                let batch = InputBatch { epoch: *epoch, first_index: *first_index, inputs, tick: tick + 1 };
                self.driver.room_mut().handle_message(self.now, connection, ClientMessage::Inputs(batch));
                *first_index += 32;
            }
            self.read_outputs();
            self.driver.write_snapshot(false, |_| {});
        }
    }

    fn read_game_state(&self) -> (String, Vec<(Tick, u32)>) {
        let game_session = self.driver.room().game_session().unwrap();
        let boards = game_session.game().seats().map(|seat| game_session.game().board(seat));
        (game_session.id().into(), boards.map(|board| (board.tick(), board.compute_checksum())).collect())
    }
}

#[test]
fn a_game_past_the_input_log_limit_resumes_after_a_crash() {
    let mut original = InputFlood::join_all(
        Room::new(0, "1".into(), build_settings(Ruleset::Modern, SEAT_COUNT, 1), 1.into()),
        0,
        true,
    );
    // 4.6 MB, where the limit is 4 MiB.
    original.play_ticks(0..1350);
    let room =
        Room::restore(original.now, original.driver.room().last_snapshot(), 2.into(), RecoveryMode::Resume)
            .unwrap();
    let mut restored = InputFlood::join_all(room, original.now, false);
    assert_eq!(restored.read_game_state(), original.read_game_state());

    // These ticks generate more pieces, which must follow the same sequence.
    original.play_ticks(1350..1510);
    restored.play_ticks(1350..1510);
    assert_eq!(restored.read_game_state(), original.read_game_state());
    let restored_twice =
        Room::restore(restored.now, restored.driver.room().last_snapshot(), 3.into(), RecoveryMode::Resume)
            .unwrap();
    assert_eq!(
        InputFlood::join_all(restored_twice, restored.now, false).read_game_state(),
        original.read_game_state()
    );
    let read_queue =
        |flood: &InputFlood| flood.driver.room().game_session().unwrap().game().board(0).deals().to_vec();
    assert_eq!(read_queue(&restored), read_queue(&original));
}
